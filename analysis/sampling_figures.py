"""Check the blinding of a corpus by rules that share no code with the masker.

The corpus needs the columns text, party and author, and author_name if author holds ids. Every hit
is printed, since a surname can also be an ordinary word.
"""

import argparse
import re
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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--size", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--unit", default="passage")
    parser.add_argument("--ids-only", action="store_true", help="hide author_name from the masker")
    parser.add_argument("--show", action="store_true", help="print every item that has a mask")
    given = parser.parse_args()

    corpus = pd.read_csv(given.corpus, usecols=lambda n: n.startswith(("author", "text", "party")))
    names = dict(zip(corpus["author"], corpus.get("author_name", corpus["author"]), strict=True))
    if given.ids_only:
        corpus = corpus.drop(columns="author_name")
    options = {"size": given.size, "seed": given.seed, "unit": given.unit}
    for blind in (False, True):
        with tempfile.TemporaryDirectory() as folder:
            built = crowdval.sample_items(
                corpus, folder, blind=blind, prediction_columns="party", **options
            )
        named = [(i, shows_name(i.shown, names[i.author])) for i in built.items if i.author]
        tagged = [(i, TAG.search(i.shown)) for i in built.items]
        counts = [sum(bool(found) for _, found in hits) for hits in (named, tagged)]
        print(f"blind={blind}: {counts[0]} with the surname and {counts[1]} with a tag")
    print(f"{sum(map(bool, built.masked))} of {len(built.items)} items have a mask")
    for item, found in named + tagged:
        if found:
            around = found.string[max(found.start() - 50, 0) : found.end() + 40]
            print(f"  {item.item} {names[item.author]}: {around!r}")
    for item, masked in zip(built.items, built.masked, strict=True):
        if given.show and masked:
            print(f"{names.get(item.author)} {list(masked)}: {item.shown}")


if __name__ == "__main__":
    main()
