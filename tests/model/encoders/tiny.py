"""A tiny encoder with random weights, and a corpus of short texts for it."""

import numpy as np
import pandas as pd
import torch
import transformers

from tests.model.corpora import FILLER, SIDES, THEMES

WORDS = sorted({word for words in (FILLER, *SIDES.values(), *THEMES.values()) for word in words})
WIDTH, POSITIONS = 32, 128


def save_encoder(folder, seed=0):
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    vocabulary = {token: index for index, token in enumerate(tokens)}
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    settings = transformers.BertConfig(
        vocab_size=len(tokens),
        hidden_size=WIDTH,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=WIDTH,
        max_position_embeddings=POSITIONS,
    )
    torch.manual_seed(seed)
    # Like roberta-base, it has a head that is not needed, and no pooler.
    transformers.BertForMaskedLM(settings).save_pretrained(folder)
    return folder


def short_texts(count=240):
    """Each text has two words of its side among one to four others."""
    random = np.random.default_rng(0)
    rows = []
    for number in range(count):
        side = "DR"[number % 2]
        others = random.choice([*FILLER, *THEMES["gun"]], random.integers(1, 5))
        words = random.permutation([*random.choice(SIDES[side][:3], 2), *others])
        rows.append((" ".join(words), side, f"member {number % 24}"))
    return pd.DataFrame(rows, columns=["text", "label", "author"])
