"""The Soc2Seq paper's tables, and link prediction."""
