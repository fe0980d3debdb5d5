"""What every layer shares: the clip, findings, results, the policy, errors and limits."""
