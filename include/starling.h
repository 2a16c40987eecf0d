/* starling: classifier scores, light-curve properties and Villar fits for ZTF alerts. */
#ifndef STARLING_H
#define STARLING_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define STARLING_VERSION "0.1.0"
#define STARLING_API __attribute__((visibility("default")))

typedef enum {
    STARLING_OK = 0,
    STARLING_BAD_ARGUMENT = 1, /* the caller's options or arguments */
    STARLING_BAD_INPUT = 2,    /* a packet, table, model or stored file */
    STARLING_IO_ERROR = 3,     /* a file or a server */
    STARLING_NO_MEMORY = 4,    /* on the host or on a device */
    STARLING_UNAVAILABLE = 5,  /* no such device, model or runtime, or a build without it */
    STARLING_DEVICE_FAULT = 6, /* CUDA failed; the engine can only be closed */
    STARLING_CANCELLED = 7
} starling_status;

/* The cause of a failure. Every function that takes one accepts NULL. */
typedef struct {
    starling_status status;
    char message[1020]; /* one line, always terminated */
} starling_error;

/* In BOOM's order. ZTF observes in g, r and i. */
typedef enum {
    STARLING_BAND_G = 0,
    STARLING_BAND_R = 1,
    STARLING_BAND_I = 2,
    STARLING_BAND_Z = 3,
    STARLING_BAND_Y = 4,
    STARLING_BAND_U = 5,
    STARLING_BAND_J = 6,
    STARLING_BAND_H = 7,
    STARLING_BAND_K = 8
} starling_band;

/* What the Villar fit minimises. */
typedef enum {
    STARLING_OBJECTIVE_LIKELIHOOD = 0, /* the Gaussian posterior */
    STARLING_OBJECTIVE_BOOM = 1        /* BOOM's cost, which has no ln(variance) term */
} starling_objective;

/* Where a stamp smaller than 63 x 63 pixels is placed. */
typedef enum {
    STARLING_EDGE_CORNER = 0, /* at row 0, column 0, as in the models' training */
    STARLING_EDGE_CENTRE = 1  /* as BOOM does */
} starling_edge_stamps;

typedef enum {
    STARLING_BTSBOT_NEWEST = 0, /* the newest that the model folder holds */
    STARLING_BTSBOT_V1 = 1,
    STARLING_BTSBOT_V2 = 2
} starling_btsbot;

#ifdef __cplusplus
}
#endif
#endif
