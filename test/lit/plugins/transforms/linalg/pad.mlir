// RUN: graft-opt %s --transform-interpreter --test-transform-dialect-erase-schedule -o %t && FileCheck %s < %t
// RUN: %{stock-linalg} %s --transform-interpreter --test-transform-dialect-erase-schedule | diff - %t
// RUN: %{run} < %t | FileCheck %s --check-prefix=OUT

// With no values given, a product is padded with ones.
// CHECK-LABEL: func @product
// CHECK: linalg.reduce {{.*}}ins(%{{.*}} : tensor<4xi32>)
// OUT: 24
func.func @product(%a: tensor<3xi32>, %b: tensor<i32>) -> tensor<i32> {
  %r = linalg.reduce ins(%a : tensor<3xi32>) outs(%b : tensor<i32>) dimensions = [0] {first}
      (%x: i32, %acc: i32) {
    %p = arith.muli %x, %acc : i32
    linalg.yield %p : i32
  }
  return %r : tensor<i32>
}

// CHECK-LABEL: func @window
// CHECK: linalg.conv_1d {{.*}} : tensor<8xi32>, tensor<4xi32>) outs(%{{.*}} : tensor<4xi32>)
// OUT-NEXT: ( 29, 16 )
func.func @window(%a: tensor<4xi32>, %w: tensor<3xi32>, %c: tensor<2xi32>) -> tensor<2xi32> {
  %r = linalg.conv_1d {both} ins(%a, %w : tensor<4xi32>, tensor<3xi32>)
                      outs(%c : tensor<2xi32>) -> tensor<2xi32>
  return %r : tensor<2xi32>
}

// The first op overwrites the zeros around the slice that the second reads.
// OUT-NEXT: 22
func.func @chain(%a: tensor<4xi32>, %b: tensor<i32>) -> tensor<i32> {
  %zero = arith.constant 0 : i32
  %seven = arith.constant 7 : i32
  %part = tensor.extract_slice %a[0] [3] [1] : tensor<4xi32> to tensor<3xi32>
  %sevens = linalg.fill {chained} ins(%seven : i32) outs(%part : tensor<3xi32>) -> tensor<3xi32>
  %r = linalg.reduce ins(%sevens : tensor<3xi32>) outs(%b : tensor<i32>) dimensions = [0] {chained}
      (%x: i32, %acc: i32) {
    %s = arith.addi %x, %acc : i32
    linalg.yield %s : i32
  }
  return %r : tensor<i32>
}

// CHECK-LABEL: func @poison
// CHECK: %[[POISON:.*]] = ub.poison : f32
// CHECK: tensor.yield %[[POISON]]
// CHECK: linalg.abs {{.*}} -> tensor<4xf32>
// CHECK: linalg.copy
func.func @poison(%a: tensor<3xf32>) -> tensor<3xf32> {
  %r = linalg.abs {poison} ins(%a : tensor<3xf32>) outs(%a : tensor<3xf32>) -> tensor<3xf32>
  return %r : tensor<3xf32>
}

// One operand's bound serves the other.
// CHECK-LABEL: func @shared_bound
// CHECK: linalg.dot {{.*}} : tensor<4xcomplex<f32>>, tensor<4xcomplex<f32>>)
func.func @shared_bound(%a: tensor<3xcomplex<f32>>, %b: tensor<?xcomplex<f32>>,
                        %c: tensor<complex<f32>>) -> tensor<complex<f32>> {
  %r = linalg.dot {first} ins(%a, %b : tensor<3xcomplex<f32>>, tensor<?xcomplex<f32>>)
                  outs(%c : tensor<complex<f32>>) -> tensor<complex<f32>>
  return %r : tensor<complex<f32>>
}

// CHECK-LABEL: func @empty
// CHECK-NEXT: linalg.copy
// CHECK-NEXT: return
func.func @empty(%a: tensor<0xi32>) -> tensor<0xi32> {
  %r = linalg.copy {first} ins(%a : tensor<0xi32>) outs(%a : tensor<0xi32>) -> tensor<0xi32>
  return %r : tensor<0xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %a = arith.constant dense<[2, 3, 4]> : tensor<3xi32>
  %b = arith.constant dense<[2, 3, 4, 0]> : tensor<4xi32>
  %one = arith.constant dense<1> : tensor<i32>
  %zeros = arith.constant dense<[0, -2]> : tensor<2xi32>
  %0 = call @product(%a, %one) : (tensor<3xi32>, tensor<i32>) -> tensor<i32>
  %product = tensor.extract %0[] : tensor<i32>
  vector.print %product : i32
  %1 = call @window(%b, %a, %zeros) : (tensor<4xi32>, tensor<3xi32>, tensor<2xi32>) -> tensor<2xi32>
  %v = vector.transfer_read %1[%c0], %pad : tensor<2xi32>, vector<2xi32>
  vector.print %v : vector<2xi32>
  %2 = call @chain(%b, %one) : (tensor<4xi32>, tensor<i32>) -> tensor<i32>
  %sum = tensor.extract %2[] : tensor<i32>
  vector.print %sum : i32
  return
}

!op = !transform.any_op
!param = !transform.any_param
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op) {
    %zero = transform.param.constant 0 : i64 -> !param
    %four = transform.param.constant 4 : i64 -> !param
    %first = transform.structured.match attributes {first} in %root : (!op) -> !op
    %0:3 = transform.graft.structured.pad %first pad_to_multiple_of [%four]
        params(padding_dimensions = %zero) {copy_back_op = "none"}
        : (!op, !param, !param) -> (!op, !op, !op)
    %both = transform.structured.match attributes {both} in %root : (!op) -> !op
    %1:3 = transform.graft.structured.pad %both pad_to_multiple_of [4, 4]
        {padding_dimensions = [0, 1], padding_values = ["0", "0", "0"], copy_back_op = "none"}
        : (!op) -> (!op, !op, !op)
    %chained = transform.structured.match attributes {chained} in %root : (!op) -> !op
    %2:3 = transform.graft.structured.pad %chained pad_to_multiple_of [4]
        {padding_dimensions = [0], copy_back_op = "none"} : (!op) -> (!op, !op, !op)
    %poison = transform.structured.match attributes {poison} in %root : (!op) -> !op
    %3:3 = transform.graft.structured.pad %poison pad_to_multiple_of [4]
        {padding_dimensions = [0], padding_values = [#ub.poison, #ub.poison],
         copy_back_op = "linalg.copy"} : (!op) -> (!op, !op, !op)
    transform.yield
  }
}
