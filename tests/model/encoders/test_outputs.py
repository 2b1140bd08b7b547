import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers
from filelock import FileLock

from crowdval.errors import CrowdvalError
from crowdval.model.encoders import outputs
from crowdval.model.encoders.frozen import load_encoder
from crowdval.model.progress import silent
from crowdval.text.corpus import read_corpus
from tests.model.encoders.tiny import WIDTH, short_texts

CPU = torch.device("cpu")
TEXTS = short_texts(700)


@pytest.fixture(scope="module")
def encoder(tiny):
    return load_encoder(tiny, 16, CPU)


def plan(encoder, folder, texts=TEXTS, max_tokens=16, progress=silent):
    corpus = read_corpus(texts)
    return outputs.plan_outputs(encoder, corpus, texts["text"], max_tokens, folder, progress)


def test_each_document_gets_what_transformers_gives_it_alone(encoder, tiny, tmp_path):
    texts = TEXTS.copy()
    texts.loc[3, "text"], texts.loc[300, "text"] = " ", "gun  tax\n" * 500
    sequences = plan(encoder, tmp_path, texts).sequences
    assert sequences.lengths[[3, 300]].tolist() == [0, 16]
    model = transformers.AutoModel.from_pretrained(tiny)
    for row in (0, 4, 255, 256, 300, 699):
        tokens = encoder.tokenizer(texts["text"][row], truncation=True, max_length=16)
        expected = model(torch.tensor([tokens["input_ids"]])).last_hidden_state.detach()
        np.testing.assert_allclose(sequences.padded(np.array([row])), expected, atol=5e-3)


def test_outputs_are_resumed_after_a_kill_and_then_kept(encoder, tmp_path):
    def interrupt(stage, share):
        if stage.startswith("Encoding") and share > 0.9:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        _ = plan(encoder, tmp_path, progress=interrupt).sequences
    [unfinished] = tmp_path.glob("*.unfinished")
    with unfinished.open("ab") as file:
        file.write(b"a part that was cut off")
    stages = []
    resumed = plan(encoder, tmp_path, progress=lambda stage, _: stages.append(stage)).sequences
    assert "512 done before" in stages[-1]
    whole = plan(encoder, tmp_path / "unbroken").sequences
    np.testing.assert_array_equal(resumed.vectors, whole.vectors)
    kept = plan(encoder, tmp_path, progress=interrupt).sequences
    np.testing.assert_array_equal(kept.vectors, whole.vectors)


def test_a_file_that_was_cut_short_is_made_again(encoder, tmp_path):
    whole = plan(encoder, tmp_path).sequences.vectors.copy()
    [path] = tmp_path.glob("*.outputs")
    path.write_bytes(path.read_bytes()[:1000])
    np.testing.assert_array_equal(plan(encoder, tmp_path).sequences.vectors, whole)


def test_other_text_or_order_has_other_outputs_and_other_labels_do_not(encoder, tmp_path):
    changed = TEXTS.copy()
    changed.loc[699, "text"] += " gun"
    tables = (TEXTS, TEXTS.assign(label="D"), changed, TEXTS[::-1])
    keys = [plan(encoder, tmp_path, table).key for table in tables]
    assert keys[0] == keys[1]
    assert len(set(keys)) == 3


def test_two_runs_do_not_write_one_file(encoder, tmp_path):
    planned = plan(encoder, tmp_path)
    held = FileLock(tmp_path / f"encoder-{planned.key}.lock")
    with held, pytest.raises(CrowdvalError, match="Another run is encoding"):
        _ = planned.sequences


def test_what_would_not_fit_is_refused_before_any_text_is_read(encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(outputs, "MAX_OUTPUT_BYTES", 1_000 * WIDTH)
    with pytest.raises(CrowdvalError, match=r"the limit is .* Lower --max-tokens"):
        outputs.plan_outputs(encoder, read_corpus(TEXTS), (), 16, tmp_path, silent)


def test_a_full_disk_refuses_new_outputs_but_not_kept_ones(encoder, tmp_path, monkeypatch):
    _ = plan(encoder, tmp_path).sequences
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=0))
    assert plan(encoder, tmp_path).sequences.width == WIDTH
    with pytest.raises(CrowdvalError, match="has room for 0 MB"):
        plan(encoder, tmp_path, TEXTS[::-1])


def test_a_real_encoder_by_name_puts_like_sentences_together(tmp_path):
    try:
        real = load_encoder("sentence-transformers/all-MiniLM-L6-v2", 16, CPU)
    except CrowdvalError as error:
        if "could not be downloaded" not in str(error):
            raise
        pytest.skip(str(error))
    sentences = [
        "Taxes are too high.",
        "Ban all rifles.",
        "Cut the levy on income.",
        "No more guns.",
    ]
    means = plan(real, tmp_path, TEXTS[:4].assign(text=sentences)).sequences.means
    assert np.argsort(-means @ means.T)[:, 1].tolist() == [2, 3, 0, 1]
