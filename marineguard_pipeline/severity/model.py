"""What a study has learned from its evidence, frozen: coefficients, ranks and the domain."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from marineguard_pipeline.core.store import read_json, write_json
from marineguard_pipeline.severity.coefficients import Coefficient
from marineguard_pipeline.severity.domain import Domain

if TYPE_CHECKING:
    from marineguard_pipeline.severity.paper.model import PaperModel

_FILE = "model.json"


@dataclass(frozen=True)
class LoadModel:
    coefficient: Coefficient
    interval_factor: float
    reference_n_per_m: list[float]


@dataclass(frozen=True)
class SeverityModel:
    """With its defaults, that of a study with no evidence."""

    note: str = "Drag by the published law. No evidence table, so no lift, index or category."
    domains: dict[str, Domain] = field(default_factory=dict)
    loads: dict[str, LoadModel] = field(default_factory=dict)
    """By `drag` and `lift`, as the domains are. Empty unless the default method applies."""
    paper: "PaperModel | None" = None

    def save(self, folder: Path) -> None:
        saved = {
            "note": self.note,
            "domains": {name: asdict(domain) for name, domain in self.domains.items()},
            "loads": {name: asdict(load) for name, load in self.loads.items()},
        }
        write_json(saved, folder / _FILE)
        if self.paper:
            self.paper.save(folder)

    @classmethod
    def load(cls, folder: Path) -> "SeverityModel":
        saved = read_json(folder / _FILE)
        domains = {name: Domain(**domain) for name, domain in saved["domains"].items()}
        loads = {
            name: LoadModel(**load | {"coefficient": Coefficient(**load["coefficient"])})
            for name, load in saved["loads"].items()
        }
        if loads:
            return cls(saved["note"], domains, loads)
        from marineguard_pipeline.severity.paper.model import PaperModel

        return cls(saved["note"], domains, paper=PaperModel.load(folder))
