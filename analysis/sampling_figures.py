"""Check the blinding of a corpus by rules that share no code with the masker.

    python analysis/sampling_figures.py CORPUS [SIZE [SEED]] [--ids-only] [--show]

The corpus needs the column author, and author_name if that holds ids. With --ids-only the masker is
not given author_name. Every hit is printed, since a surname can also be an ordinary word.
"""

import re
import sys
import tempfile
import unicodedata

import pandas as pd

import crowdval

TAG = re.compile(
    r"[(\[] ?[DRI]\.? ?([-\u2013\u2014,]|[)\]])|(?<![\w&.])[DR] ?[-\u2013] ?[A-Z]|\bI-[A-Z]"
    r"|[(\[](CDU|CSU|SPD|AfD|FDP|DIE LINKE|BÜNDNIS)"
)


def plain(text):
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()


def shows_name(text, name):
    """Look for the surname with a capital, or in any case inside a link or a handle."""
    surname = plain(name.split(",")[0].split()[-1])
    if found := re.search(rf"({surname}|{surname.upper()})(?![a-z]{{2}})", plain(text)):
        return found
    return re.search(rf"\S*[@#/.]\S*{surname}\S*|\S*{surname}\S*[@.]\w", plain(text), re.I)


def main(path, size=300, seed=0):
    corpus = pd.read_csv(path, usecols=lambda name: name.startswith(("author", "text", "party")))
    names = dict(zip(corpus["author"], corpus.get("author_name", corpus["author"]), strict=True))
    if "--ids-only" in sys.argv:
        corpus = corpus.drop(columns="author_name")
    options = {"size": int(size), "seed": int(seed), "prediction_columns": "party"}
    for blind in (False, True):
        with tempfile.TemporaryDirectory() as folder:
            built = crowdval.sample_items(corpus, folder, blind=blind, **options)
        named = [(i, shows_name(i.shown, names[i.author])) for i in built.items if i.author]
        tagged = [(i, TAG.search(i.shown)) for i in built.items]
        counts = [sum(bool(found) for _, found in hits) for hits in (named, tagged)]
        print(f"blind={blind}: {counts[0]} with the surname and {counts[1]} with a tag")
    for item, found in named + tagged:
        if found:
            around = found.string[max(found.start() - 50, 0) : found.end() + 40]
            print(f"  {item.item} {names[item.author]}: {around!r}")
    if "--show" in sys.argv:
        for item, masked in zip(built.items, built.masked, strict=True):
            print(f"{names.get(item.author)} {list(masked)}: {item.shown}")


if __name__ == "__main__":
    main(*(argument for argument in sys.argv[1:] if not argument.startswith("--")))
