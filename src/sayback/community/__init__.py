"""What every job shares: people, names, who answered whom, and who may be offered what."""
