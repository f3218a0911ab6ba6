// graft-lsp-server: MLIR's language server, with the plugins loaded, and with a
// Session between it and the editor.

#include "Driver/Environment.h"
#include "Driver/Tools.h"
#include "Editor/Session.h"

#include "mlir/Tools/mlir-lsp-server/MlirLspRegistryFunction.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/LSP/Logging.h"
#include "llvm/Support/LSP/Protocol.h"
#include "llvm/Support/LSP/Transport.h"

using namespace llvm;
using namespace graft;

// MLIR ships its server without headers, but for a main that owns the streams.
namespace mlir::lsp {
class MLIRServer {
public:
  explicit MLIRServer(DialectRegistryFn getRegistry);
  ~MLIRServer();

private:
  [[maybe_unused]] void *impl;
};
LogicalResult runMlirLSPServer(MLIRServer &server,
                               llvm::lsp::JSONTransport &transport);
} // namespace mlir::lsp

namespace {

/// Those of mlir-lsp-server.
struct Flags {
  cl::opt<lsp::JSONStreamStyle> style{
      "input-style", cl::Hidden, cl::desc("What parts the messages"),
      cl::values(clEnumValN(lsp::Standard, "standard", "Their headers"),
                 clEnumValN(lsp::Delimited, "delimited", "`// -----`"))};
  cl::opt<lsp::Logger::Level> log{
      "log", cl::init(lsp::Logger::Level::Info),
      cl::desc("What goes to standard error"),
      cl::values(clEnumValN(lsp::Logger::Level::Error, "error", "Errors"),
                 clEnumValN(lsp::Logger::Level::Info, "info", "Also methods"),
                 clEnumValN(lsp::Logger::Level::Debug, "verbose",
                            "Also whole messages"))};
  cl::opt<bool> pretty{"pretty", cl::desc("Indent the JSON")};
  cl::opt<bool> litTest{
      "lit-test",
      cl::desc("Short for --input-style=delimited --pretty --log=verbose")};
};

/// Shows a session what comes from standard input.
class Input : public lsp::JSONTransportInput {
public:
  Input(lsp::JSONStreamStyle style, Session &session)
      : JSONTransportInput(style), file(stdin, style), session(session) {}

  bool hasError() const override { return file.hasError(); }
  bool isEndOfInput() const override { return file.isEndOfInput(); }
  LogicalResult readDelimitedMessage(std::string &text) override {
    return read(text);
  }
  LogicalResult readStandardMessage(std::string &text) override {
    return read(text);
  }

private:
  LogicalResult read(std::string &text) {
    if (failed(file.readMessage(text)))
      return failure();
    std::optional<json::Value> message = expectedToOptional(json::parse(text));
    if (message && message->getAsObject())
      session.observe(*message->getAsObject());
    return success();
  }

  lsp::JSONTransportInputOverFile file;
  Session &session;
};

/// Lets a session amend each message on its way to standard output.
class Output : public raw_ostream {
public:
  Output(bool isPretty, Session &session)
      : raw_ostream(/*unbuffered=*/true), isPretty(isPretty), session(session) {
  }

private:
  uint64_t current_pos() const override { return 0; }

  void write_impl(const char *bytes, size_t size) override {
    pending.append(bytes, size);
    auto [header, body] = StringRef(pending).split("\r\n\r\n");
    size_t length = 0;
    if (body.empty() || header.rsplit(' ').second.getAsInteger(10, length) ||
        body.size() < length)
      return;
    json::Value message = cantFail(json::parse(body));
    pending.clear();
    session.amend(*message.getAsObject());
    std::string text = formatv(isPretty ? "{0:2}\n" : "{0}", message);
    outs() << "Content-Length: " << text.size() << "\r\n\r\n" << text;
    outs().flush();
  }

  bool isPretty;
  Session &session;
  /// The start of a message.
  std::string pending;
};

} // namespace

LogicalResult graft::runLanguageServer(int argc, char **argv) {
  Flags flags;
  Environment environment;
  if (failed(environment.setUp(argc, argv)))
    return failure();
  cl::ParseCommandLineOptions(
      environment.arguments.getArgc(), environment.arguments.getArgv(),
      "MLIR's language server, which also knows Graft's plugins.\n");
  lsp::Logger::setLogLevel(flags.litTest ? lsp::Logger::Level::Debug
                                         : flags.log);
  // Editors open bytecode under this scheme.
  lsp::URIForFile::registerSupportedScheme("mlir.bytecode-mlir");

  Session session(environment.registry);
  Output output(flags.litTest || flags.pretty, session);
  lsp::JSONTransport transport(
      std::make_unique<Input>(flags.litTest ? lsp::Delimited : flags.style,
                              session),
      output);
  auto getRegistry = [&](const lsp::URIForFile &) -> mlir::DialectRegistry & {
    return environment.registry;
  };
  mlir::lsp::MLIRServer server(getRegistry);
  return runMlirLSPServer(server, transport);
}
