// Convolutions on cuDNN's graph API, in TFRT's syntax.
include "dialects/tfrt_gpu/tfrt_gpu_base.td"

def Gpu_DnnHandle : Gpu_Type<"DnnHandle", "cuDNN's state in one context", "dnn.handle">;
def Gpu_DnnConvolutionPlan
    : Gpu_Type<"DnnConvolutionPlan", "a convolution that is ready to run", "dnn.convolution.plan">;

def Gpu_DnnConvolutionMode : Gpu_Enum<"DnnConvolutionMode", "a cudnnConvolutionMode_t", [
  I32EnumAttrCase<"kConvolution", 0, "CUDNN_CONVOLUTION">,
  I32EnumAttrCase<"kCrossCorrelation", 1, "CUDNN_CROSS_CORRELATION">
]>;

def Gpu_DnnCreateOp : Gpu_CreateOp<"dnn.create", "gives a new cuDNN handle", Gpu_DnnHandle> {
  let description = [{
    The first one opens `libcudnn.so.9`. Example: `%dnn = tfrt_gpu.dnn.create %context`
  }];
}

def Gpu_DnnBuildConvolutionOp : Gpu_Op<"dnn.build_convolution"> {
  let summary = "plans a convolution or one of its gradients";
  let description = [{
    Dimensions are batch, channel, spatial; the filter's are output channel,
    input channel, spatial. Strides, in elements, say how each tensor is stored.
    The filter has the input's type. `conv_dim` counts the spatial dimensions,
    and `conv_padding` goes on both sides of each.

    `backend_type` is 10 for the convolution, 11 for the gradient of its filter
    and 12 for that of its input. `engine_id` and the knobs are cuDNN's, whose
    meaning depends on its version and on the GPU. Engine -1 leaves the choice to
    cuDNN, among its deterministic engines without TF32. Example:

    ```mlir
    %plan = tfrt_gpu.dnn.build_convolution %dnn, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT,
        [1, 1, 4, 4], [16, 16, 4, 1], [1, 1, 3, 3], [9, 9, 3, 1], [1, 1, 2, 2], [4, 4, 2, 1],
        CUDNN_CROSS_CORRELATION, 2, [1, 1], [0, 0], [1, 1], 10, 0, [], []
    ```
  }];
  let arguments = (ins Gpu_DnnHandle:$handle,
                       Gpu_DnnDataType:$input_type, Gpu_DnnDataType:$output_type,
                       I64ArrayAttr:$input_dims, I64ArrayAttr:$input_strides,
                       I64ArrayAttr:$output_dims, I64ArrayAttr:$output_strides,
                       I64ArrayAttr:$filter_dims, I64ArrayAttr:$filter_strides,
                       Gpu_DnnConvolutionMode:$conv_mode, I32Attr:$conv_dim,
                       I64ArrayAttr:$conv_dilations, I64ArrayAttr:$conv_padding,
                       I64ArrayAttr:$conv_strides,
                       I32Attr:$backend_type, I32Attr:$engine_id,
                       I64ArrayAttr:$tuning_knob_ids, I64ArrayAttr:$tuning_knob_values);
  let results = (outs Gpu_DnnConvolutionPlan:$plan);
  let assemblyFormat = [{
    $handle `,` $input_type `,` $output_type `,` $input_dims `,` $input_strides `,`
    $output_dims `,` $output_strides `,` $filter_dims `,` $filter_strides `,`
    $conv_mode `,` $conv_dim `,` $conv_dilations `,` $conv_padding `,` $conv_strides `,`
    $backend_type `,` $engine_id `,` $tuning_knob_ids `,` $tuning_knob_values attr-dict
  }];
}

def Gpu_DnnRunConvolutionOp : Gpu_EffectOp<"dnn.run_convolution"> {
  let summary = "enqueues a plan of `dnn.build_convolution`";
  let description = [{
    The buffers have their roles in the forward convolution, so a gradient reads
    `output` and writes `filter` or `input`. Each is aligned to 16 bytes. If
    `workspace` is too small, the error says how much the plan needs. Example:

    ```mlir
    %done = tfrt_gpu.dnn.run_convolution %dnn, %stream, %plan, %x, %y, %w, %workspace, %ch
    ```
  }];
  let arguments = (ins Gpu_DnnHandle:$handle, Gpu_Stream:$stream, Gpu_DnnConvolutionPlan:$plan,
                       Gpu_Buffer:$input, Gpu_Buffer:$output, Gpu_Buffer:$filter,
                       Gpu_Buffer:$workspace, Tfrt_ChainType:$chain);
}

def Gpu_DnnBuildFusedConvolutionOp : Gpu_Op<"dnn.build_fused_convolution"> {
  let summary = "plans a convolution with a side input, a bias and an activation";
  let description = [{
    The output is `activation(alpha * convolution + alpha2 * side_input + bias)`.
    The side input is laid out like the output, and the bias has one value for
    each output channel. `activation_mode` is 1 for ReLU and 5 for none, and
    `backend_type` is 10. The rest is as for `dnn.build_convolution`. Example:

    ```mlir
    %plan = tfrt_gpu.dnn.build_fused_convolution %dnn,
        CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT, CUDNN_DATA_FLOAT,
        [1, 1, 4, 4], [16, 16, 4, 1], [1, 1, 3, 3], [9, 9, 3, 1], [1, 1, 2, 2], [4, 4, 2, 1],
        [1, 1, 1, 1], [1, 1, 1, 1], CUDNN_CROSS_CORRELATION, 2, [1, 1], [0, 0], [1, 1],
        10, %alpha, %alpha2, 1, 0, [], []
    ```
  }];
  let arguments = (ins Gpu_DnnHandle:$handle,
                       Gpu_DnnDataType:$input_type, Gpu_DnnDataType:$output_type,
                       Gpu_DnnDataType:$bias_type,
                       I64ArrayAttr:$input_dims, I64ArrayAttr:$input_strides,
                       I64ArrayAttr:$output_dims, I64ArrayAttr:$output_strides,
                       I64ArrayAttr:$filter_dims, I64ArrayAttr:$filter_strides,
                       I64ArrayAttr:$bias_dims, I64ArrayAttr:$bias_strides,
                       Gpu_DnnConvolutionMode:$conv_mode, I32Attr:$conv_dim,
                       I64ArrayAttr:$conv_dilations, I64ArrayAttr:$conv_padding,
                       I64ArrayAttr:$conv_strides,
                       I32Attr:$backend_type, F64:$alpha, F64:$alpha2,
                       I32Attr:$activation_mode, I32Attr:$engine_id,
                       I64ArrayAttr:$tuning_knob_ids, I64ArrayAttr:$tuning_knob_values);
  let results = (outs Gpu_DnnConvolutionPlan:$plan);
  let assemblyFormat = [{
    $handle `,` $input_type `,` $output_type `,` $bias_type `,` $input_dims `,` $input_strides `,`
    $output_dims `,` $output_strides `,` $filter_dims `,` $filter_strides `,`
    $bias_dims `,` $bias_strides `,`
    $conv_mode `,` $conv_dim `,` $conv_dilations `,` $conv_padding `,` $conv_strides `,`
    $backend_type `,` $alpha `,` $alpha2 `,` $activation_mode `,`
    $engine_id `,` $tuning_knob_ids `,` $tuning_knob_values attr-dict
  }];
}

def Gpu_DnnRunFusedConvolutionOp : Gpu_EffectOp<"dnn.run_fused_convolution"> {
  let summary = "enqueues a plan of `dnn.build_fused_convolution`";
  let description = [{
    As `dnn.run_convolution`. `side_input` may be the same buffer as `output`.
    Example:

    ```mlir
    %done = tfrt_gpu.dnn.run_fused_convolution %dnn, %stream, %plan, %x, %y, %w, %z, %bias,
        %workspace, %ch
    ```
  }];
  let arguments = (ins Gpu_DnnHandle:$handle, Gpu_Stream:$stream, Gpu_DnnConvolutionPlan:$plan,
                       Gpu_Buffer:$input, Gpu_Buffer:$output, Gpu_Buffer:$filter,
                       Gpu_Buffer:$side_input, Gpu_Buffer:$bias, Gpu_Buffer:$workspace,
                       Tfrt_ChainType:$chain);
}
