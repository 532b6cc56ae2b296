import pytest
import torch

from pipeline.learning.cuda import Card, diagnosis


@pytest.mark.parametrize(
    ("installed", "card", "cure"),
    [
        ("13.0", Card("Tesla V100", "580.65", 7.0), "--torch-backend cu126"),
        ("13.0", Card("A100", "535.104.05", 8.0), "--torch-backend cu126"),
        (None, Card("H100", "580.65", 9.0), "--torch-backend cu130"),
        ("12.6", Card("RTX 5090", "570.86", 12.0), "the cu130 build, and driver 580"),
        ("13.0", Card("Tesla T4", "470.57", 7.5), "the cu126 build, and driver 525"),
        ("13.0", Card("Tesla K80", "470.57", 3.7), "None of the builds"),
        ("13.0", Card("H100", "580.65", 9.0), "busy or faulty"),
    ],
)
def test_the_driver_the_card_and_the_cure_are_named(monkeypatch, installed, card, cure):
    monkeypatch.setattr(torch.version, "cuda", installed)
    message = diagnosis(card, "no kernel image")
    assert all(part in message for part in (card.name, card.driver, cure, "no kernel image"))
