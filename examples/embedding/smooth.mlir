// Moves a running average halfway to each new sample, and says how far the sample was from it.
// The average is donated, so it is updated in place.
func.func @main(%average: tensor<4xf32> {tf.aliasing_output = 0 : i32} loc("average"),
                %sample: tensor<4xf32> loc("sample")) -> (tensor<4xf32>, tensor<f32>) {
  %half = stablehlo.constant dense<0.5> : tensor<4xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %gap = stablehlo.subtract %sample, %average : tensor<4xf32>
  %move = stablehlo.multiply %gap, %half : tensor<4xf32>
  %next = stablehlo.add %average, %move : tensor<4xf32>
  %sizes = stablehlo.abs %gap : tensor<4xf32>
  %largest = stablehlo.reduce(%sizes init: %zero) applies stablehlo.maximum across dimensions = [0]
      : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
  return %next, %largest : tensor<4xf32>, tensor<f32>
}
