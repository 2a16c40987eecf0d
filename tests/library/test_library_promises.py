"""The library's symbols and the package's names. Add to these; change nothing in them."""

import ctypes
import inspect
import re
import subprocess

import pytest
import starling
from locations import BUILD, ROOT
from starling import _engine, _library


def output_of(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


def test_the_library_exports_the_header_and_the_header_is_pinned():
    header = (ROOT / "include" / "starling.h").read_text()
    declared = set(re.findall(r"^STARLING_API [^(]*\bstarling_(\w+)\(", header, re.MULTILINE))
    symbols = output_of("nm", "-D", "--defined-only", "-j", BUILD / "libstarling.so").split()
    assert set(symbols) == {f"starling_{name}" for name in declared}
    pins = (ROOT / "tests" / "unit" / "test_public_header.c").read_text()
    assert set(re.findall(r"^IS\([^,]+, (\w+),", pins, re.MULTILINE)) == declared


def test_the_library_links_no_server_client():
    needed = output_of("patchelf", "--print-needed", BUILD / "libstarling.so")
    assert not re.search("mongo|kafka|redis|curl|onnxruntime|cuda", needed)


def test_the_packages_structs_are_the_headers_in_c_and_cpp():
    checks = ['#include "starling.h"', "#include <assert.h>"]
    for struct in ("Error", "Options", "Column", "Bytes", "Alerts", "TableColumn", "VillarModel"):
        mirror, name = getattr(_library, struct), re.sub("([A-Z])", r"_\1", struct).lower()
        checks.append(f'static_assert(sizeof(starling{name}) == {ctypes.sizeof(mirror)}, "");')
        for member, _ in mirror._fields_:
            offset = getattr(mirror, member).offset
            checks.append(f'static_assert(offsetof(starling{name}, {member}) == {offset}, "");')
    for language in ("c", "c++"):
        flags = ("-fsyntax-only", "-Wall", "-Wpedantic", "-Werror", "-I", ROOT / "include")
        output_of("gcc", "-x", language, *flags, "-", input="\n".join(checks))


def plain_signature(function):
    parameters = inspect.signature(function).parameters.values()
    return str(inspect.Signature([p.replace(annotation=p.empty) for p in parameters]))


def test_the_python_interface():
    members = {name: getattr(starling, name) for name in starling.__all__}
    members |= {f"Engine.{k}": v for k, v in vars(starling.Engine).items() if k[0] != "_"}
    errors = {n for n, m in members.items() if inspect.isclass(m) and issubclass(m, Exception)}
    assert errors == {
        *("StarlingError", "ArgumentError", "InputError", "FileError", "OutOfMemoryError"),
        *("UnavailableError", "DeviceError", "CancelledError", "InputWarning", "UntrainedWarning"),
    }
    assert {name: plain_signature(members[name]) for name in members.keys() - errors} == {
        "Engine": "(*, models=None, device='auto', btsbot=None, extra_models=None, "
        "objective='likelihood', edge_stamps='corner', classify=True, fit=True, "
        "forecast=True, threads=None, "
        "batch_size=None, gpu_margin_mib=None, boom='auto', models_on_demand=False)",
        "Engine.enrich": "(self, alerts, *, history=None, match=None, fields=None, schemas=None)",
        "Engine.fit": "(self, photometry, *, columns=None, encoding=None, bands=None, "
        "keep_flagged=False)",
        "Engine.score": "(self, stamps, features=None, *, acai=None, btsbot=None)",
        "Engine.cancel": "(self)",
        "Engine.close": "(self)",
        "enrich": "(alerts, *, history=None, match=None, fields=None, schemas=None, **options)",
        "fit": "(photometry, *, columns=None, encoding=None, bands=None, "
        "keep_flagged=False, **options)",
        "light_curves": "(photometry, *, columns=None, encoding=None, bands=None, "
        "keep_flagged=False, limits=False)",
        "feature_names": "(family)",
        "model_flux": "(fit, jd, band)",
        "model_magnitude": "(fit, jd, band)",
        "plot_fit": "(fit, photometry=None, *, columns=None, encoding=None, bands=None, "
        "keep_flagged=False, ax=None, y='flux', "
        "residuals=None, objective='likelihood')",
        "fit_covariance": "(fit, photometry, *, columns=None, encoding=None, bands=None, "
        "keep_flagged=False, objective='likelihood')",
        "to_table": "(frame)",
    }


def test_the_order_of_each_familys_features():
    assert " ".join(starling.feature_names("acai")) == (
        "drb diffmaglim ra dec magpsf sigmapsf chipsf fwhm sky chinr sharpnr sgscore1 distpsnr1"
        " sgscore2 distpsnr2 sgscore3 distpsnr3 ndethist ncovhist scorr nmtchps clrcoeff "
        "clrcounc neargaia neargaiabright"
    )
    assert " ".join(starling.feature_names("btsbot")) == (
        "sgscore1 distpsnr1 sgscore2 distpsnr2 fwhm magpsf sigmapsf chipsf ra dec diffmaglim "
        "ndethist nmtchps age days_since_peak days_to_peak peakmag_so_far drb ncovhist nnotdet "
        "chinr sharpnr scorr sky maxmag_so_far"
    )


@pytest.mark.parametrize(("given", "passed"), [(None, 0), (0, -1), (5, 5)])
def test_the_gpu_margin_is_the_librarys_unless_given(monkeypatch, given, passed):
    seen = []

    def call(function, options, engine):
        seen.append(options._obj.gpu_margin_mib)
        _library.call(function, options, engine)

    monkeypatch.setattr(_engine, "call", call)
    starling.Engine(device="cpu", classify=False, gpu_margin_mib=given).close()
    assert seen == [passed]
