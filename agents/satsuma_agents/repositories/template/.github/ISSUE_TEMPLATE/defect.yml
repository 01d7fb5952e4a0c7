name: Defect
description: The contracts do something other than what the manual says. For a vulnerability, see SECURITY.md.
body:
  - type: input
    id: contract
    attributes:
      label: Contract
      description: Its name in deployments.json.
    validations:
      required: true
  - type: textarea
    id: behaviour
    attributes:
      label: What happens, and what should
    validations:
      required: true
  - type: textarea
    id: evidence
    attributes:
      label: A block, a transaction or a test that shows it
      render: text
