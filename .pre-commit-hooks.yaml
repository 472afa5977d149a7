- id: tallymark
  name: tallymark
  description: Check the record of the commit that is being pushed.
  entry: tallymark hook run --pre-commit
  language: python
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  verbose: true # What is pending passes, and must still be seen.
  minimum_pre_commit_version: "3.2.0"
