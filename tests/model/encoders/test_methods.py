import numpy as np
import pandas as pd
import pytest
import torch

from crowdval.errors import CrowdvalError
from crowdval.jobs.evaluate import evaluate
from crowdval.model.encoders import training
from crowdval.model.encoders.networks import AdaptingHead, PlainHead, SequenceReader
from crowdval.model.encoders.sequences import Sequences
from crowdval.model.evaluation import baselines
from crowdval.model.evaluation.names import ENCODER_METHODS, chosen_methods
from tests.model.encoders.tiny import save_encoder, short_texts


def sequences_of(lengths):
    offsets = np.cumsum([0, *lengths])
    return Sequences(np.random.default_rng(0).normal(size=(offsets[-1], 4)).astype("f2"), offsets)


def test_the_five_methods_learn_from_the_command_line(cli, tiny, tmp_path):
    texts = short_texts()
    texts.loc[7, "text"] = ""
    texts.to_csv(tmp_path / "texts.csv", index=False)
    methods = ["gru", *ENCODER_METHODS]
    options = ["--supervision", 20, "--seeds", 1, "--methods", ",".join(methods), "-o", tmp_path]
    result = cli("evaluate", tmp_path / "texts.csv", "--encoder", tiny, *options)
    assert "Encoding 240 documents into 1 MB: about " in result.stderr
    runs = pd.read_csv(tmp_path / "runs.csv").query("group == 'all'").set_index("method")
    assert list(runs.index) == methods
    assert runs["document_accuracy"].min() > 0.8
    assert runs["unscored_documents"].drop("encoder-dnn").tolist() == [1] * 4
    assert runs["encoder"].fillna("").tolist() == ["", *[str(tiny)] * 4]
    assert "It reads the first 128 tokens" in (tmp_path / "report.html").read_text("utf-8")


def test_a_run_is_reused_only_with_the_same_encoder_and_length(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(baselines, "_MIN_STEPS", 1)
    monkeypatch.setattr(baselines, "_EPOCHS", 1)

    def reused(encoder, **options):
        options |= {"methods": ["tfidf"], "encoder": encoder, "supervision": [2], "seeds": 1}
        result = evaluate(
            short_texts().assign(text=lambda t: t["text"] + " the" * 6), tmp_path, **options
        )
        assert list(result.runs["method"].unique()) == ["tfidf", "encoder-dnn"]
        return result.reused

    assert reused(tiny) == 0
    assert reused(save_encoder(tmp_path / "own")) == 2
    assert reused(save_encoder(tmp_path / "own", seed=1)) == 1
    assert reused(tiny, max_tokens=8) == 1


def test_all_takes_the_encoders_methods_only_with_an_encoder():
    with_one, without = (chosen_methods(["all"], with_encoder=given) for given in (True, False))
    assert set(with_one) - set(without) == set(ENCODER_METHODS)
    assert "gru" in without


def test_a_document_is_read_alike_whatever_shares_its_batch():
    sequences = sequences_of([2, 9])
    reader = SequenceReader(sequences)

    def read(*documents):
        rows = np.array(documents)
        return reader(torch.tensor(sequences.padded(rows)), torch.tensor(sequences.lengths[rows]))

    torch.testing.assert_close(read(0, 1)[0], read(0)[0], atol=1e-4, rtol=0)


def test_domain_adaptation_moves_the_gru_against_the_domain_classifier():
    torch.manual_seed(0)
    head, x = AdaptingHead().eval(), torch.randn(4, 300, requires_grad=True)
    [adapting] = torch.autograd.grad(head(x, torch.tensor([0.0, 1.0]), 1.0), x)
    domains = torch.tensor([0.0, 0.0, 1.0, 1.0])
    loss = torch.nn.functional.binary_cross_entropy_with_logits(head.domain(x)[:, 0], domains)
    [helping] = torch.autograd.grad(loss, x)
    torch.testing.assert_close(adapting[:2], -helping[:2], atol=1e-7, rtol=1e-3)


def test_a_seed_gives_the_same_scores_and_a_side_needs_words(monkeypatch):
    monkeypatch.setattr(training, "_MIN_STEPS", 2)
    sequences = sequences_of([3, 2, 0, 4])

    def scores(labels, seed):
        labels, device = np.array(labels, np.int8), torch.device("cpu")
        return training.score_sequences(sequences, labels, PlainHead, seed, device, lambda _: None)

    first, again, other = (scores([-1, 1, 0, 0], seed) for seed in (0, 0, 1))
    np.testing.assert_array_equal(first, again)
    assert first[3] != other[3]
    with pytest.raises(CrowdvalError, match="on one side have no known words"):
        scores([-1, 0, 1, 0], 0)
