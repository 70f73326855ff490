"""The JSON API: a POST route for each operation, with its arguments as the body."""

import inspect
from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel, create_model

from groundwatch_dashboards.access import require_command
from groundwatch_dashboards.current import parts_of
from groundwatch_monitor.project.operations import Operation, all_operations


def api_router() -> APIRouter:
    router = APIRouter(prefix="/api")
    for operation in all_operations():
        router.post(
            f"/{operation.name}",
            name=operation.name,
            operation_id=operation.name,
            description=inspect.getdoc(operation.function),
            response_model=operation.signature.return_annotation,
            dependencies=[] if operation.is_public else [Depends(require_command)],
            include_in_schema=operation.is_public,
        )(_endpoint(operation))
    return router


def _endpoint(operation: Operation) -> Callable[..., Any]:
    fields: dict[str, Any] = {
        name: (parameter.annotation, ... if parameter.default is parameter.empty else parameter.default)
        for name, parameter in operation.signature.parameters.items()
    }

    def endpoint(request: Request, arguments: BaseModel) -> Any:
        # Not dict(arguments), which would take an argument named `keys` for a mapping's method.
        return parts_of(request).run(operation, {name: getattr(arguments, name) for name in fields})

    endpoint.__annotations__["arguments"] = create_model(f"{operation.name}_arguments", **fields)
    return endpoint
