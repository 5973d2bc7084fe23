"""What runs jobs: the queues' consumer, its runners and their analysis processes, and the upkeep beside them."""
