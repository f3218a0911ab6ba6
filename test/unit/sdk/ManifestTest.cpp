#include "Manifest.h"

#include <gtest/gtest.h>

using namespace graft;

namespace {

/// A manifest as SDK ABI 1 writes it, but for its closing brace. Never edit it.
constexpr llvm::StringLiteral firstFormat =
    R"({"name":"a","version":"1.2","sdk_abi":1,"mlir":"22.1.8","compiler":"GNU 12",)"
    R"("ops":[{"name":"transform.a.op","summary":"Does it"}])";

TEST(ManifestTest, ReadsTheFirstFormat) {
  Manifest manifest = cantFail(Manifest::parse(firstFormat.str() + "}"));
  Manifest expected;
  expected.name = "a";
  expected.version = "1.2";
  expected.sdkAbi = 1;
  expected.mlir = "22.1.8";
  expected.compiler = "GNU 12";
  expected.ops = {{"transform.a.op", "Does it"}};
  EXPECT_EQ(manifest, expected);
  EXPECT_EQ(toString(manifest.checkCompatible()), "");
}

TEST(ManifestTest, IgnoresLaterKeys) {
  EXPECT_EQ(cantFail(Manifest::parse(firstFormat.str() + R"(,"new":[1]})")),
            cantFail(Manifest::parse(firstFormat.str() + "}")));
}

TEST(ManifestTest, TellsTheLibrariesOfAnotherMajor) {
  EXPECT_TRUE(isForeignMLIRLibrary("libMLIR.so.19.1"));
  EXPECT_TRUE(isForeignMLIRLibrary("libLLVM-15.so.1"));
  EXPECT_FALSE(isForeignMLIRLibrary("libMLIR.so.22.1"));
  EXPECT_FALSE(isForeignMLIRLibrary("libMLIRMine.so.1"));
}

} // namespace
