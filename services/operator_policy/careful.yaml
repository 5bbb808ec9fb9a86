rules:
  - id: force-push
    claim: Ask before a force-push.
    scope: forbid:force-push
    then: ask
    approver: user
  - id: amend-pushed
    claim: Ask before amending a commit that has been pushed.
    scope: forbid:amend=pushed
    then: ask
    approver: user
  - id: discard-changes
    claim: Ask before discarding uncommitted changes.
    scope: forbid:discard
    then: ask
    approver: user
  - id: outside-the-project
    claim: Ask before writing outside the project, except in temporary folders and the agent's own notes.
    scope:
      - forbid:write=/**
      - permit:write=/{tmp,var/tmp,var/folders,private/tmp,private/var/folders}/**
      - permit:write=/**/.claude/{plans,projects}/**
    then: ask
    approver: user
