#!/usr/bin/env python3
"""Lists the public interface of kernel-runtime from its rustdoc pages, and compares it with the stored list.

Usage: scripts/api.py [--write] DOC_FOLDER

A line that goes missing from the list may break users' programs. After an addition, store the list with --write.
"""

import argparse
import difflib
import html
import re
import sys
from collections.abc import Iterator
from pathlib import Path

STORED = Path(__file__).resolve().parent.parent / "kernel-runtime" / "api.txt"
SIGNATURE = re.compile(
    r'<pre class="rust item-decl">(.*?)</pre>|class="code-header">(.*?)</h[34]>', re.DOTALL
)
# What a type gets through `Deref` and from blanket impls is the standard library's.
BORROWED = re.compile(
    r'<h2 id="deref-methods.*?(?=<h2 id="trait-implementations")|<h2 id="blanket-implementations".*',
    re.DOTALL,
)
# These follow from the rest, or come with the version of Rust.
IMPLIED = re.compile(r"\b(Freeze|Unpin|UnsafeUnpin|StructuralPartialEq|(Ref)?UnwindSafe) for ")
FOREIGN = ("struct.f16.html", "struct.bf16.html")


def signatures(page: str) -> Iterator[str]:
    """Gives the item's declaration, its own members, and the header of each trait impl."""
    in_trait_impl = False
    for declaration, header in SIGNATURE.findall(BORROWED.sub("", page)):
        markup = re.sub(r"<summary.*?</summary>|ⓘ", "", declaration or header, flags=re.DOTALL)
        line = " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup.replace("<div", " <div"))).split())
        is_impl = re.match(r"(unsafe )?impl\b", line) is not None
        if is_impl:
            in_trait_impl = " for " in line
        if declaration and re.match(r"pub (unsafe )?trait ", line):
            yield line.split(" {")[0]
        elif (is_impl or not in_trait_impl or line.startswith("type ")) and not IMPLIED.search(line):
            yield line


def interface(crate: Path) -> list[str]:
    lines = []
    for page in sorted(crate.rglob("*.html")):
        text = page.read_text()
        if page.name == "all.html" or 'http-equiv="refresh"' in text:
            continue
        module = "::".join(page.relative_to(crate).parts[:-1]) or "crate"
        if page.name == "index.html":
            exports = re.findall(r'<dt id="reexport[^>]*>(.*?)</dt>|<dt>(<code>pub use.*?)</dt>', text)
            lines += [f"{module}: {html.unescape(re.sub(r'<[^>]*>', '', a or b))}\n" for a, b in exports]
            lines += [
                f"{module}: mod {name}\n" for name in re.findall(r'<dt><a class="mod" href="(\w+)/', text)
            ]
        elif module.startswith("prelude") or page.name in FOREIGN:
            lines += [f"{module}: {page.name.split('.')[1]}\n"] if "::" not in module else []
        else:
            lines += [f"{module}::{page.name.split('.')[1]}: {line}\n" for line in signatures(text)]
    return sorted(set(lines))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true")
    parser.add_argument("docs", type=Path)
    options = parser.parse_args()
    found = interface(options.docs / "kernel_runtime")
    if not found:
        sys.exit(f"no pages of kernel_runtime in {options.docs}: run `cargo doc` first")
    if options.write:
        STORED.write_text("".join(found))
    changes = list(difflib.unified_diff(STORED.read_text().splitlines(True), found, "stored", "found", n=0))
    sys.stdout.writelines(changes)
    return 1 if changes else 0


if __name__ == "__main__":
    sys.exit(main())
