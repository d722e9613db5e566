import pytest
from tests.ingestion.exports import NOVEMBER, export


@pytest.fixture
def november(tickets):
    export(tickets, "november.csv", NOVEMBER)
    tickets.ingest()
    return tickets
