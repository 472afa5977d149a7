def test_init_names_a_workflow_that_runs_the_script_too(repo):
    repo.put(".github/workflows/verify.yml", "steps:\n  - run: python3 check_agents.py --links\n")
    repo.put(".github/workflows/build.yml", "# Not python check_agents.py\nsteps:\n  - run: make\n").push()
    output = repo.call("init").out
    assert "kept     .github/workflows/verify.yml, which runs check_agents.py too" in output
    assert "build.yml" not in output
