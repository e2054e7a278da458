# The default rules, with seconds in place of minutes.
thresholds:
  conflict: {burst: 5}
  fight: {handovers: 4, for: 4s, reverts: 3}
  hot_loop: {allowance: 20, for: 4s}
  error_loop: {for: 4s}
  stalled: {for: 4s}
  status_mismatch: {for: 4s}
  unreconciled: {for: 4s}
  stuck_deleting: {for: 4s}
