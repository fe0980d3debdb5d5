- id: hfps-audit
  name: hfps-audit
  description: Block high-speed clips whose frames are not evenly spaced.
  entry: hfps-audit check --quiet
  language: python
  files: (?i)\.(mov|mp4|m4v|3gp|3g2|cine)$
  exclude: (^|/)\._
  require_serial: true
