#include "Tensors/DataType.h"

#include "mlir/IR/BuiltinTypes.h"

using namespace mlir;

namespace graft::onnx {

const DataTypeInfo &describe(DataType type) {
  using Info = DataTypeInfo;
  using T = DataType;
  static constexpr Info infos[] = {
      {"undefined", Info::Other, 0, T::Undefined},
      {"float", Info::Float, 32, T::Float, APFloat::IEEEsingle},
      {"uint8", Info::Unsigned, 8, T::UInt8},
      {"int8", Info::Signed, 8, T::Int8},
      {"uint16", Info::Unsigned, 16, T::UInt16},
      {"int16", Info::Signed, 16, T::Int16},
      {"int32", Info::Signed, 32, T::Int32},
      {"int64", Info::Signed, 64, T::Int64},
      {"string", Info::Other, 0, T::String},
      {"bool", Info::Bool, 1, T::Bool},
      {"float16", Info::Float, 16, T::Float16, APFloat::IEEEhalf},
      {"double", Info::Float, 64, T::Double, APFloat::IEEEdouble},
      {"uint32", Info::Unsigned, 32, T::UInt32},
      {"uint64", Info::Unsigned, 64, T::UInt64},
      {"complex64", Info::Other, 0, T::Complex64},
      {"complex128", Info::Other, 0, T::Complex128},
      {"bfloat16", Info::Float, 16, T::BFloat16, APFloat::BFloat},
      {"float8e4m3fn", Info::Float, 8, T::Float16, APFloat::Float8E4M3FN},
      {"float8e4m3fnuz", Info::Float, 8, T::Float16, APFloat::Float8E4M3FNUZ},
      {"float8e5m2", Info::Float, 8, T::Float16, APFloat::Float8E5M2},
      {"float8e5m2fnuz", Info::Float, 8, T::Float16, APFloat::Float8E5M2FNUZ},
      {"uint4", Info::Unsigned, 4, T::UInt8},
      {"int4", Info::Signed, 4, T::Int8},
      {"float4e2m1", Info::Float, 4, T::Float16, APFloat::Float4E2M1FN},
      {"float8e8m0", Info::Float, 8, T::Float, APFloat::Float8E8M0FNU},
      {"uint2", Info::Unsigned, 2, T::UInt8},
      {"int2", Info::Signed, 2, T::Int8},
      {"index", Info::Signed, 64, T::Index},
      {"sequence", Info::Other, 0, T::Sequence},
  };
  return infos[static_cast<int>(type)];
}

DataType toDataType(int64_t number) {
  return number < 0 || number > static_cast<int>(DataType::Int2)
             ? DataType::Undefined
             : static_cast<DataType>(number);
}

Type toMlirType(DataType type, MLIRContext *context) {
  DataType storage = describe(type).storage;
  switch (storage) {
  case DataType::Float:
    return Float32Type::get(context);
  case DataType::Float16:
    return Float16Type::get(context);
  case DataType::BFloat16:
    return BFloat16Type::get(context);
  case DataType::Double:
    return Float64Type::get(context);
  case DataType::Index:
    return IndexType::get(context);
  default:
    return isNumeric(type) ? IntegerType::get(context, describe(storage).bits)
                           : Type();
  }
}

} // namespace graft::onnx
