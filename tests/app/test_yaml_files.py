import pytest

from tests.support import CORPUS

EXPERIMENT = "# @package _global_\n# Für das Café\nreader:\n  max_chars: 300\n"


@pytest.fixture
def listed(evolve, tmp_path):
    def call(content, status=0, group="experiment"):
        (tmp_path / "mine" / group).mkdir(parents=True, exist_ok=True)
        (tmp_path / "mine" / group / "short.yaml").write_bytes(content)
        return evolve("documents", CORPUS, f"{group}=short", "--config-dir", "mine", status=status).err

    return call


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("opening", ["", "---\r\n", "%YAML 1.1\n---\n", "# Mine\n"])
def test_a_file_means_the_same_however_it_is_saved(listed, opening, encoding):
    assert "24 documents, 24 cut" in listed((opening + EXPERIMENT).encode(encoding))


def test_the_header_counts_after_a_document_marker(listed):
    content = f"---\n{EXPERIMENT}models: {{default: {{model: simulated/strong}}}}\n"
    assert "24 cut" in listed(content.encode(), group="models")


def test_an_experiment_needs_no_header(listed):
    assert "24 cut" in listed(b"reader: {max_chars: 300}")


@pytest.mark.parametrize("ending", [b"# \xff", b"a: [", b"---\na: 1"])
def test_a_damaged_file_is_named(listed, ending):
    assert "short.yaml" in listed(EXPERIMENT.encode() + ending, status=1)
