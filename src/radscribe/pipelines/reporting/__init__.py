"""From scores to the leaderboard and the report."""
