"""The retraining form's fields, and the checks of what it sends."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from textknn.errors import InputError
from textknn.settings.corpus import RUN_FIELDS, CorpusSettings

pytestmark = pytest.mark.airflow

CORPUS = CorpusSettings.parse({"source": "/data/news", "method": "knn"})


@pytest.fixture(scope="module")
def form():
    """Imported late, so that Airflow is configured with the tests' home folder."""
    from textknn.services import form

    return form


def test_every_field_has_a_title_help_and_the_corpus_value(form):
    fields = form.retraining_form(CORPUS)
    assert set(fields) == set(RUN_FIELDS) and fields["method"].value == "knn"
    assert all(field.schema["title"] and field.description for field in fields.values())
    assert "Override parameters" in next(iter(fields.values())).description


@pytest.mark.parametrize(("name", "value"), [("k", 0), ("method", "svm"), ("promote", "no")])
def test_airflow_refuses_a_bad_value_in_json(form, name, value):
    with pytest.raises(ValueError, match=str(value)):
        form.retraining_form(CORPUS)[name].resolve(value)


def test_only_what_a_form_changed_overrides_the_corpus(form):
    sent = {name: field.value for name, field in form.retraining_form(CORPUS).items()}
    sent |= {"k": "3", "promote": False, "df_features": "30000", "rho": "3", "top": " "}
    assert form.overrides(CORPUS, sent) == {"k": 3, "promote": False}


@given(st.integers(1, 10**12))
def test_a_number_means_what_was_typed(form, number):
    full_width = "".join(chr(ord(sign) + 0xFEE0) for sign in f"{number:,}")
    for typed in (number, str(number), f"{number:,}", f" {number} ", full_width):
        assert form.overrides(CORPUS, {"max_features": typed}) == {"max_features": number}


@pytest.mark.parametrize(
    ("name", "typed", "title"),
    [
        *(("max_features", typed, "Features") for typed in ("0", "-5", "5k", "50,00", "2.5")),
        *(("min_cohesion", typed, "Cohesion threshold") for typed in ("0,500", "inf", "nan", "")),
        ("k", "10001", "Neighbours"),
        *(("stop_words", typed, "Stop words") for typed in ("/no/such.txt", "/", "words.txt")),
        ("extra_stop_words", "~nobody-at-all/words.txt", "Extra stop words"),
    ],
)
def test_a_bad_value_is_named_as_on_the_form(form, name, typed, title):
    with pytest.raises(InputError) as refusal:
        form.overrides(CORPUS, {name: typed})
    assert str(refusal.value).startswith(f"{title} ({name}) is {typed!r}: ")


def test_all_bad_values_are_named_with_the_corpus_own_missing_file(form, tmp_path):
    corpus = CORPUS.model_copy(update={"stop_words": str(tmp_path / "gone.txt")})
    with pytest.raises(InputError, match=r"Neighbours .* Stop words .*gone\.txt"):
        form.overrides(corpus, {"k": "0"})
    (tmp_path / "words.txt").write_text("的")
    sent = {"stop_words": str(tmp_path / "words.txt")}
    assert form.overrides(corpus, sent) == sent
