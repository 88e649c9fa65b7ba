import psutil

from evolve.population.repository import Repository
from tests.support import git

FILES = {"a.md": "é\r\n", "a/b/c.py": "", "z": "last\n"}


def test_objects_are_gits_own_and_packed_ones_leave_no_process_behind(tmp_path):
    repository = Repository(tmp_path / "agent", create=True)
    first = repository.commit(repository.write_tree(FILES), [], "First")
    second = repository.commit(repository.write_tree(FILES), [first, first], "Second \x1b é\n\nBody")
    git(tmp_path, "update-ref", "refs/heads/main", second)
    git(tmp_path, "gc", "--quiet")
    assert git(tmp_path, "fsck", "--strict") == ""
    assert git(tmp_path, "log", "-1", "--format=%an <%ae> %P %b") == f"evolve <evolve@localhost> {first} Body"

    before, packed = set(psutil.Process().children()), Repository(tmp_path / "agent")
    assert list(packed.files(second).items()) == list(FILES.items())
    assert packed.subject(second) == "Second  é"
    assert (packed.ref_names(), packed.ref_targets()) == (["main"], {packed.current_branch: second})
    assert set(psutil.Process().children()) <= before


def test_a_users_default_hash_does_not_reach_the_repository(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    repository = Repository(tmp_path / "agent", create=True)
    commit = repository.commit(repository.write_tree(FILES), [], "First")
    repository.git("update-ref", "refs/heads/main", commit)
    assert repository.ref_targets() == {"refs/heads/main": commit}
