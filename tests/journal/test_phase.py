from contextlib import closing

from evolve.journal import Journal
from evolve.journal.phase import Phase, begin_search, end_search, finish, phase_of


def test_a_run_goes_through_its_phases_again_under_a_larger_budget(tmp_path):
    small, large, test = {"usd": 1}, {"usd": 2}, {"improved": True}
    with closing(Journal(tmp_path / "journal.sqlite", writable=True)) as journal:
        journal.note("settings", {"budget": small})
        assert phase_of(journal) == Phase("searching", {}, None)
        end_search(journal, small)
        assert phase_of(journal) == Phase("testing", small, None)
        finish(journal, test)
        assert phase_of(journal) == Phase("finished", small, test)
        assert not phase_of(journal).needs_search(small)

        journal.note("settings", {"budget": large})
        assert phase_of(journal).needs_search(large)
        begin_search(journal)
        assert phase_of(journal) == Phase("searching", small, None)
