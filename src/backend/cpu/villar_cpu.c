#include "backend/cpu/villar_cpu.h"

#include "backend/cpu/villar_search.h"
#include "base/simd/simd.h"
#include "fit/villar/report.h"

sl_villar_path sl_villar_fastest_path(void)
{
    return sl_cpu_has_avx2() ? SL_VILLAR_AVX2 : SL_VILLAR_SCALAR;
}

void sl_villar_fit_curve(const sl_villar_curve *curve, starling_objective objective,
                         sl_villar_path path, sl_villar_fit *fit)
{
    if (curve->counts[SL_VILLAR_R] == 0) {
        memset(fit, 0, sizeof *fit);
        return;
    }
    bool likelihood = objective == STARLING_OBJECTIVE_LIKELIHOOD;
    villar_candidate best;
    best.cost = path == SL_VILLAR_AVX2 ? sl_villar_search_avx2(curve, likelihood, best.x.at)
                                       : villar_search(curve, likelihood, best.x.at);
    villar_problem problem = villar_problem_of(curve, likelihood);
    villar_report(&problem, &best, curve, fit);
}
