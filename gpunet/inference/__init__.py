"""From statistics to decisions: p-values, power, and the verdict on communities."""
