"""A data set's own copy of the agent that makes it."""

from dataclasses import asdict

from evolve.journal import Journal, Mutant
from evolve.population.agents import Agent, Memory
from evolve.population.folder import Folder
from evolve.population.refs import BASELINE, BEST, MAIN, publish_refs
from evolve.population.repository import Repository


def keep_agent(folder: Folder, journal: Journal, agent: Agent) -> Agent:
    """The agent that the data set began with. One from a population keeps its commit, and its history."""
    repository = Repository(folder.agent, create=True)
    if not (first := journal.mutants.baseline()):
        if agent.commit and agent.population:
            repository.git(
                "fetch", "--quiet", "--no-tags", str(agent.population.agent.resolve()), agent.commit
            )
        message = "Baseline\n\nThe agent that makes this data set."
        commit = agent.commit or repository.commit(repository.write_tree(agent.files), [], message)
        [tree] = repository.trees([commit])
        first = Mutant(
            id=0, parent=None, sha=commit, tree=tree, edits=[], title="baseline", status="candidate"
        )
        with journal.transaction():
            journal.save(first)
            journal.note("memory", asdict(agent.memory))
            for name in (BASELINE, MAIN, BEST):
                journal.refs.set(name, commit)
    publish_refs(repository, journal, restore=True)
    return Agent(repository.files(first.sha), Memory(**journal.fact("memory")), first.sha)
