"""`enrich --history` and the worker, given the same history."""

from histories import leaves, leaves_of_ztf
from ingest import ingest, read_packets

ARRAYS = ["prv_candidates", "prv_nondetections", "fp_hists"]


def test_the_same_history_gives_the_same_values(boom, starling, enrich, unmarked_models, tmp_path):
    nights = [tmp_path / f"{night}.tar" for night in (0, 20, 45)]
    for path in nights:
        starling("simulate", "--alerts", 24, "--night", path.stem, "-o", path)
    history = ["--history", tmp_path / "history.sqlite"]
    enrich(*nights, *history, "--no-classify", "--no-fit")
    as_worker = ["--models", unmarked_models, "--objective", "boom", "--edge-stamps", "centre"]
    rows = {row["candid"]: row for row in enrich(nights[1], *history, *as_worker)}

    # The middle night has points both before and after it. A stored point beats a later copy.
    alerts = [ingest(packet) for path in nights for packet in read_packets(path)]
    objects = {}
    for one in alerts:
        aux = objects.setdefault(one.aux["_id"], one.aux)
        for array in ARRAYS:
            first_at = {point["jd"]: point for point in [*aux[array], *one.aux[array]][::-1]}
            aux[array] = [first_at[jd] for jd in sorted(first_at)]
    chosen = {one.aux["_id"]: one for one in alerts if one.candid in rows}
    for name, one in chosen.items():
        one.aux.update(objects[name])
    boom.load(list(chosen.values()))
    boom.drain("--models", unmarked_models)

    spans = []
    for one in chosen.values():
        stored, row = boom.document(one), rows[one.candid]
        fitted = row["villar_fit"]["reduced_chi2"] is not None
        for group in ["properties", "classifications", *(["villar_fit"] if fitted else [])]:
            assert leaves(stored[group]) == leaves_of_ztf(row[group]), (one.candid, group)
        if fitted:
            spans.append(row["properties"]["photstats"]["r"]["dt"])
    assert max(spans) > 35  # more than a packet holds
