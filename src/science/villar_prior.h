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
        {-0.2F, 0.15F, -0.009F, 0.1F},  /* A */
        {-0.01F, 0.03F, 0.009F, 0.01F}, /* beta */
        {0.8F, 2.0F, 1.327F, 0.4F},     /* gamma */
        {-50.0F, 30.0F, -12.0F, 15.0F}, /* t_0 */
        {-0.3F, 1.0F, 0.36F, 0.35F},    /* tau_rise */
        {0.8F, 2.2F, 1.454F, 0.4F},     /* tau_fall */
        {-2.5F, -0.3F, -1.033F, 0.5F},  /* extra_sigma */
        {-0.3F, 0.2F, -0.015F, 0.08F},  /* and their offsets */
        {-0.02F, 0.02F, -0.001F, 0.008F}, {-0.8F, 0.5F, -0.095F, 0.25F},
        {-5.0F, 3.0F, -1.181F, 1.5F},     {-1.0F, 0.5F, -0.195F, 0.35F},
        {-0.8F, 0.3F, -0.323F, 0.25F},    {-0.6F, 0.6F, -0.025F, 0.3F},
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
