"""The tree is as docs/architecture.md says, and the pages hold together."""

import graphlib
import re

from locations import ROOT

LAYERS = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
SOURCES = {
    path.relative_to(ROOT / top).as_posix(): path
    for top in ("src", "app")
    for path in (ROOT / top).rglob("*")
    if path.suffix in (".c", ".h", ".cu", ".cuh")
}


def layer_of(path):
    return LAYERS.index(path.relative_to(ROOT).parts[1])


def test_includes_never_point_to_a_later_layer():
    for path in SOURCES.values():
        for folder in re.findall(r'#include "(\w+)/', path.read_text()):
            assert LAYERS.index(folder) <= layer_of(path), f"{path} includes from {folder}"


def test_no_includes_form_a_cycle():
    """Among the result formats, a source file even counts as part of its header."""
    needs = {}
    for name, path in SOURCES.items():
        own = re.sub(r"^(results/\w+)\.c$", r"\1.h", name)
        included = re.findall(r'#include "([\w/]+\.\w+)"', path.read_text())
        needs.setdefault(own, set()).update(set(included) - {own})
    assert "results/reader.h" in graphlib.TopologicalSorter(needs).static_order()


def test_the_library_never_prints_or_exits():
    forbidden = re.compile(r"\b(printf|puts|perror|exit|abort|assert)\(|\bstd(out|err)\b")
    library = [path for path in SOURCES.values() if path.is_relative_to(ROOT / "src")]
    assert library
    for path in library:
        assert not forbidden.search(path.read_text()), path


def test_intrinsics_stand_in_one_folder():
    using = [name for name, path in SOURCES.items() if "intrin.h>" in path.read_text()]
    assert using
    assert all(name.startswith("base/simd/x86/") for name in using), using


def test_links_between_pages_lead_somewhere():
    pages = [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]
    for page in pages:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name} links to {name}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                slugs = [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
                assert anchor in slugs, f"{page.name} links to {name}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    for page in (ROOT / "docs").glob("*.md"):
        assert f"(docs/{page.name})" in readme
