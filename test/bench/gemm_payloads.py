"""The programs that gemm.py times."""

BIAS_RELU_IN_C = """
void bias_relu(float *restrict c, const float *restrict bias, int m, int n) {
  for (long i = 0; i < m; ++i)
    for (long j = 0; j < n; ++j) {
      float x = c[i * n + j] + bias[j];
      c[i * n + j] = x > 0 ? x : 0;
    }
}"""


def named(op, *shapes, suffix=""):
    """`linalg.op` from zeros. The last shape is the result's; dynamic ones are a matmul's."""
    *inputs, result = (f"tensor<{shape}xf32>" for shape in shapes)
    names = [f"%in{i}" for i in range(len(inputs))]
    arguments = ", ".join(f"{name}: {kind}" for name, kind in zip(names, inputs, strict=True))
    empty = "%empty = tensor.empty()"
    if "?" in result:
        empty = f"""%c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %m = tensor.dim %in0, %c0 : {result}
          %n = tensor.dim %in1, %c1 : {result}
          %empty = tensor.empty(%m, %n)"""
    return f"""func.func @f({arguments}) -> {result} {{
      %zero = arith.constant 0.0 : f32
      {empty} : {result}
      %init = linalg.fill ins(%zero : f32) outs(%empty : {result}) -> {result}
      %r = linalg.{op} ins({", ".join(names)} : {", ".join(inputs)}) outs(%init : {result})
        {suffix or f"-> {result}"}
      return %r : {result}
    }}"""


def bias_relu(m, n, k):
    a, b, bias, c = (f"tensor<{shape}xf32>" for shape in (f"{m}x{k}", f"{k}x{n}", n, f"{m}x{n}"))
    return f"""func.func @f(%a: {a}, %b: {b}, %bias: {bias}) -> {c} {{
      %zero = arith.constant 0.0 : f32
      %empty = tensor.empty() : {c}
      %zeros = linalg.fill ins(%zero : f32) outs(%empty : {c}) -> {c}
      %product = linalg.matmul ins(%a, %b : {a}, {b}) outs(%zeros : {c}) -> {c}
      %rows = linalg.broadcast ins(%bias : {bias}) outs(%empty : {c}) dimensions = [0]
      %sum = linalg.add ins(%product, %rows : {c}, {c}) outs(%empty : {c}) -> {c}
      %relu = linalg.max ins(%sum, %zeros : {c}, {c}) outs(%empty : {c}) -> {c}
      return %relu : {c}
    }}"""
