"""What an evaluation can be asked for. Light, so that ``--help`` can list it."""

from collections.abc import Mapping, Sequence

from crowdval.errors import CrowdvalError

MASKINGS = {
    "biased": "the documents of each side's most extreme authors",
    "unbiased": "documents drawn at random",
    "weighted": "documents drawn with weights 200, 20 and 1 for extreme, regular and moderate",
    "authors": "all documents of authors drawn at random",
    "themes": "all documents of some themes, with the others scored",
}
METHODS = {
    "default": "the model that train gives: phrases, filtered by BBBG's themes, and self-training",
    "no-self-training": "the default model without self-training",
    "tfidf": "logistic regression on TF-IDF of words and pairs",
    "bbbg": "the network alone, at the default widths",
    "sbbg": "the network without its context branch",
    "bbbg-k1": "the network with one mode in its prior",
    "bbbg-k3": "the network with three modes",
    "sbbg-k1": "the single-branch network with one mode",
    "sbbg-k3": "the single-branch network with three modes",
    "paper": "the network alone, as train --preset paper gives it",
    "gentzkow-shapiro": "slant from the 1,000 most partisan terms",
    "dnn": "the paper's eight-layer network (8l-DNN) on document vectors",
    "label-spreading": "label spreading over the 7 nearest documents",
    "self-training": "self-training of a two-layer network on document vectors",
    "svm": "a linear support vector machine on document vectors",
    "forest": "a random forest on document vectors",
    "boosting": "gradient boosting on document vectors",
    "gru": "a recurrent network (GRU) on word vectors",
    "encoder-dnn": "the eight-layer network on the mean of a frozen encoder's outputs",
    "encoder-gru": "a GRU on a frozen encoder's outputs",
    "encoder-sbbg": "the single-branch network on a GRU on a frozen encoder's outputs",
    "encoder-da": "encoder-gru with domain adaptation to the unlabeled documents",
}
ENCODER_METHODS = tuple(name for name in METHODS if name.startswith("encoder-"))
USUAL_METHODS = ("default", "no-self-training", "tfidf", "bbbg")
USUAL_SUPERVISION = (1.0, 3.0, 5.0, 8.0)
USUAL_MAX_TOKENS = 128
MAX_TOKENS_RANGE = (8, 4_096)


def chosen_names(names: Sequence[str], known: Mapping[str, str], kind: str) -> list[str]:
    """Check the names that a user gave, among which may be "all"."""
    wanted = [name.strip().lower() for name in names]
    for name in wanted:
        if name not in known and name != "all":
            raise CrowdvalError(f"There is no {kind} {name!r}. Choose from: {', '.join(known)}.")
    return list(known if "all" in wanted else dict.fromkeys(wanted))


def chosen_methods(names: Sequence[str], *, with_encoder: bool) -> list[str]:
    """Check the methods that a user gave. "all" takes those of an encoder only if there is one.

    An encoder that none of the methods would read gets the cheapest that does.
    """
    methods = chosen_names(names, METHODS, "method")
    if with_encoder:
        return methods if set(methods) & set(ENCODER_METHODS) else [*methods, "encoder-dnn"]
    for name in names:
        if name.strip().lower() in ENCODER_METHODS:
            raise CrowdvalError(
                f"The method {name.strip()} needs an encoder. Name one, as in "
                "--encoder FacebookAI/roberta-base, or give its folder."
            )
    return [method for method in methods if method not in ENCODER_METHODS]
