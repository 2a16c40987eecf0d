#include "model/graph/trace.h"

enum { MAX_CONSTANT_SIZE = SL_MAX_MODEL_BYTES / sizeof(float) };

static const void *contents(const Onnx__TensorProto *stored, size_t size, size_t item_size,
                            const void *listed, size_t listed_count)
{
    if (stored->has_raw_data)
        return stored->raw_data.len == size * item_size && !listed_count ? stored->raw_data.data
                                                                         : NULL;
    return listed_count == size ? listed : NULL;
}

sl_tensor sl_tensor_read(const Onnx__TensorProto *stored)
{
    static const int64_t nothing;
    if (!stored || stored->n_dims > SL_MAX_RANK || stored->segment ||
        stored->data_location != ONNX__TENSOR_PROTO__DATA_LOCATION__DEFAULT)
        return (sl_tensor){0};
    sl_tensor tensor = {.rank = (int)stored->n_dims};
    size_t size = 1;
    for (int i = 0; i < tensor.rank; i++) {
        tensor.dims[i] = stored->dims[i];
        if (tensor.dims[i] < (tensor.rank == 1 ? 0 : 1) || tensor.dims[i] > MAX_CONSTANT_SIZE)
            return (sl_tensor){0};
        size *= (size_t)tensor.dims[i];
        if (size > MAX_CONSTANT_SIZE)
            return (sl_tensor){0};
    }
    if (stored->data_type == ONNX__TENSOR_PROTO__DATA_TYPE__FLOAT && size > 0)
        tensor.floats =
            contents(stored, size, sizeof(float), stored->float_data, stored->n_float_data);
    if (stored->data_type == ONNX__TENSOR_PROTO__DATA_TYPE__INT64)
        tensor.integers = size == 0 ? &nothing
                                    : contents(stored, size, sizeof(int64_t), stored->int64_data,
                                               stored->n_int64_data);
    return tensor;
}

int64_t sl_tensor_size(const sl_tensor *tensor)
{
    int64_t size = 1;
    for (int i = 0; i < tensor->rank; i++)
        size *= tensor->dims[i];
    return size;
}

void sl_tensor_set_axis(sl_tensor *tensor, int axis, uint8_t content, int64_t length)
{
    tensor->dims[axis] = length;
    tensor->axes[axis] = length == 1 ? 0 : content;
}

void sl_tensor_drop_axes(sl_tensor *tensor, unsigned mask)
{
    int kept = 0;
    for (int i = 0; i < tensor->rank; i++)
        if (!(mask >> i & 1))
            sl_tensor_set_axis(tensor, kept++, tensor->axes[i], tensor->dims[i]);
    tensor->rank = kept;
}

bool sl_axis_holds(const sl_tensor *tensor, int axis, uint8_t content)
{
    if (!tensor->layer || axis < 0 || axis >= tensor->rank)
        return false;
    int length = content == SL_AXIS_CHANNELS ? tensor->layer->channels : tensor->layer->side;
    return tensor->axes[axis] == (length == 1 ? 0 : content);
}
