"""Small made-up corpora."""

import random

import pandas as pd

WORDS = "the food was good and we had a long wait but our table is near it so they came back"
LABELS = ["negative", "neutral", "positive"]


def sentence(rng, words):
    return " ".join(rng.choices(WORDS.split(), k=words)).capitalize() + "."


def reviews(count=200, sentences=2, seed=0):
    """A spreadsheet of texts with a language model's labels and stars, and no author."""
    rng = random.Random(seed)
    stars = rng.choices([1, 2, 3, 4, 5], [1, 1, 2, 6, 10], k=count)
    return pd.DataFrame(
        {
            "text": [" ".join(sentence(rng, 12) for _ in range(sentences)) for _ in stars],
            "gpt": [LABELS[(star > 2) + (star > 3)] for star in stars],
            "stars": stars,
            "city": rng.choices(["Lyon", "Porto"], k=count),
        }
    )


def releases(count=40):
    """Press releases by two people who are known by an id, and who name themselves."""
    rng = random.Random(1)
    people = [("Q0071", "Ann Quillfeather", "D"), ("Z0093", "Robert Zandvoort", "R")]
    rows = []
    for number in range(count):
        author, name, party = people[number % 2]
        text = f"Rep. {name} ({party}-OH) spoke. " + " ".join(sentence(rng, 14) for _ in range(4))
        text += f" It is time, {name.split()[1]} said."
        rows.append((author, name, party, round(rng.gauss(0, 1), 4), text))
    return pd.DataFrame(rows, columns=["author", "author_name", "party", "lean", "text"])


def predictions_of(folder):
    return pd.read_csv(folder / "predictions.csv", keep_default_na=False)
