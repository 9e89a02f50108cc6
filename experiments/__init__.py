"""Study files, tasks, counterbalancing and simulated participants."""
