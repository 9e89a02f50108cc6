"""An exact learner of who sends mail to whom in a small company."""
