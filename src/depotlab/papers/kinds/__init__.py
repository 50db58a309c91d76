"""The papers' kinds of model. `depotlab.model.kinds` names them, and imports one only when it is asked for."""
