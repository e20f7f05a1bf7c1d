import copy
import platform

import pytest
import torch
from torch import nn

from radscribe.models import dense


@pytest.mark.skipif(platform.machine() != "x86_64", reason="oneDNN is used on x86 only")
@pytest.mark.parametrize(("bias", "frozen"), [(True, False), (False, False), (True, True)])
def test_a_large_layer_gives_the_plain_output_and_gradients(bias, frozen, monkeypatch):
    monkeypatch.setattr(dense, "_HELPS", True)
    torch.manual_seed(0)
    plain = nn.Sequential(nn.Linear(384, 520, bias), nn.ReLU(inplace=True)).requires_grad_(not frozen)
    fast = copy.deepcopy(plain)
    dense.speed_up_linear_layers(fast)
    states = torch.randn(200, 3, 384, requires_grad=True)
    results = []
    for network in (plain, fast):
        output = network(states.transpose(0, 1))
        learning = [states, *(each for each in network.parameters() if each.requires_grad)]
        results.append([output, *torch.autograd.grad(output.square().sum(), learning)])
    torch.testing.assert_close(results[1], results[0], rtol=1e-4, atol=1e-3)
    assert "Product" in fast[0](states).grad_fn.next_functions[0][0].name()
    assert fast.state_dict().keys() == plain.state_dict().keys()


def test_elsewhere_than_on_amd_the_layers_are_torch_s_own(monkeypatch):
    monkeypatch.setattr(dense, "_HELPS", False)
    dense.speed_up_linear_layers(layer := nn.Linear(384, 520))
    assert type(layer) is nn.Linear
