/* The space that the Villar fit searches: its bounds and its prior. */
#pragma once

#include "base/random.h"
#include "record/villar_fit.h"

/* Marks code that is compiled for the GPU in a .cu file and for the CPU elsewhere. */
#ifdef __CUDACC__
#define SL_PORTABLE static __host__ __device__ __forceinline__
#else
#define SL_PORTABLE static inline
#endif

/* A position holds r's seven parameters, then seven offsets that are added to them for g. Fluxes
 * are in units of the curve's peak, and all but beta and t_0 are base-10 logarithms. */
enum { SL_VILLAR_OFFSET = SL_VILLAR_PARAMETERS, SL_VILLAR_DIMENSIONS = 2 * SL_VILLAR_PARAMETERS };

typedef struct {
    float low, high, mean, sd;
} sl_villar_range;

SL_PORTABLE sl_villar_range sl_villar_prior(int dimension)
{
    static const sl_villar_range ranges[SL_VILLAR_DIMENSIONS] = {
        {-0.2f, 0.15f, -0.009f, 0.1f},  /* A */
        {-0.01f, 0.03f, 0.009f, 0.01f}, /* beta */
        {0.8f, 2.0f, 1.327f, 0.4f},     /* gamma */
        {-50.0f, 30.0f, -12.0f, 15.0f}, /* t_0 */
        {-0.3f, 1.0f, 0.36f, 0.35f},    /* tau_rise */
        {0.8f, 2.2f, 1.454f, 0.4f},     /* tau_fall */
        {-2.5f, -0.3f, -1.033f, 0.5f},  /* extra_sigma */
        {-0.3f, 0.2f, -0.015f, 0.08f},  /* and their offsets */
        {-0.02f, 0.02f, -0.001f, 0.008f}, {-0.8f, 0.5f, -0.095f, 0.25f},
        {-5.0f, 3.0f, -1.181f, 1.5f},     {-1.0f, 0.5f, -0.195f, 0.35f},
        {-0.8f, 0.3f, -0.323f, 0.25f},    {-0.6f, 0.6f, -0.025f, 0.3f},
    };
    return ranges[dimension];
}

SL_PORTABLE bool sl_villar_is_logged(int parameter)
{
    return parameter != SL_VILLAR_BETA && parameter != SL_VILLAR_T_0;
}

SL_PORTABLE bool sl_villar_is_flux(int parameter)
{
    return parameter == SL_VILLAR_A || parameter == SL_VILLAR_EXTRA_SIGMA;
}

/* How far one band's stored parameters are from breaking a shape constraint; negative if they do.
 * The decline may not slow down where the plateau ends, and the rise must be over by then. */
SL_PORTABLE double sl_villar_margin(const double values[SL_VILLAR_PARAMETERS])
{
    double gamma = values[SL_VILLAR_GAMMA], rise = values[SL_VILLAR_TAU_RISE];
    double fall = values[SL_VILLAR_TAU_FALL];
    return 1 -
           fmax(values[SL_VILLAR_BETA] * (gamma + fall), exp(-gamma / rise) * (fall / rise - 1));
}

/* Draws stored parameters from the prior, within its bounds and the shape constraints, for a curve
 * that peaks near `peak_flux` microjansky and near phase 0. */
void sl_villar_draw(sl_random *random, double peak_flux,
                    double values[SL_VILLAR_BANDS][SL_VILLAR_PARAMETERS]);
