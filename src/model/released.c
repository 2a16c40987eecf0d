#include "model/released.h"

#define FIRST_COMMIT "8ebd463d63b56ba841061c5b9f81e142941227a8"
#define ACAI(score, bytes, sha256)                                                                 \
    {score,                                                                                        \
     score ".d1_dnn_20201130.onnx",                                                                \
     score ".d1_dnn_20201130_nchw.onnx",                                                           \
     SL_ARCHITECTURE_ACAI,                                                                         \
     FIRST_COMMIT,                                                                                 \
     bytes,                                                                                        \
     sha256}

const sl_released_model sl_released_models[SL_RELEASED_COUNT] = {
    ACAI("acai_h", 35206, "627893ad62a654f4a72f9fa84fd414e0a8042c479ef50cc08236b7ed962c411b"),
    ACAI("acai_n", 35206, "f380616f6fca1ce1034a9b72f3509558c0083d846ea80b8d85236cfbc78248ad"),
    ACAI("acai_v", 35184, "4dac7ce1b1f8f4db05a0ec36527f84c5745afd6e83afec225dddc8df37efbe5e"),
    ACAI("acai_o", 35203, "d58eac9f98a3c1df0e00c5391d5bbc70f337196833b94c9f799dcb1f70797d1c"),
    ACAI("acai_b", 35206, "8e19725bf2778c175d55f9810008648067ef6ceb11d9521c9bdc786faa74bd8b"),
    {"btsbot", "btsbot-v1.0.1.onnx", NULL, SL_ARCHITECTURE_BTSBOT1, FIRST_COMMIT, 916071,
     "ad16e6be9719fca9613187e3bc80095a9852af3c6e1d1fd24edfc1f023348da4"},
    {"btsbot", "btsbot-v2.0.0.onnx", NULL, SL_ARCHITECTURE_CONVNEXT,
     "6cddc2c74cbf98c449f7a02c7af65f470773c1fe", 35323463,
     "38f61e6013067d9929b9ff3f52ecd9d42aa702c324347944d2ee14d09c9aeba2"},
};
