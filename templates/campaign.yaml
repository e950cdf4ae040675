# One playbook over many repositories. Paths are relative to this file.
kind: campaign
name: my-services
playbook: security # a built-in audit or migration, or a YAML file
repositories:
  - ../billing # a folder, as it is
  - git@git.example.com:shop/web.git # cloned with your own git credentials
  - url: https://git.example.com/shop/api.git
    ref: main # a branch, a tag or a commit; by default the remote's own
    after: [billing] # starts once these have ended
