"""The network that picks the next action."""

from torch import Tensor, nn

HIDDEN = (64, 64)


class PolicyNetwork(nn.Module):
    """Feed-forward: the value network's state, which it observes, is the episode's memory."""

    def __init__(self, observation_size: int, action_count: int) -> None:
        super().__init__()
        first, second = HIDDEN
        self.body = nn.Sequential(
            nn.Linear(observation_size, first), nn.Tanh(), nn.Linear(first, second), nn.Tanh()
        )
        self.head = nn.Linear(second, action_count)

    def forward(self, observations: Tensor) -> tuple[Tensor]:
        return (self.head(self.body(observations)),)  # (batch, action): logits
