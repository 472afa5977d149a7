"""Finding the managers that own a clone's hooks, or will own them once they are installed."""

from tallymark.git.repository import Repository
from tallymark.hooks.hook_folder import HookFolder
from tallymark.hooks.managers.husky import HookScript, find_hook_script
from tallymark.hooks.managers.lefthook import find_lefthook
from tallymark.hooks.managers.manager import HookManager
from tallymark.hooks.managers.pre_commit import find_pre_commit


def list_hook_managers(repository: Repository, hooks: HookFolder) -> list[HookManager]:
    """List each manager that has settings in the working tree."""
    root = repository.root
    candidates = (find_hook_script(repository, hooks), find_lefthook(root, hooks), find_pre_commit(root))
    return [manager for manager in candidates if manager]


def list_hook_owners(repository: Repository, hooks: HookFolder) -> list[HookManager]:
    """List the managers that may get a push. One whose folder core.hooksPath names shuts out the others."""
    managers = list_hook_managers(repository, hooks)
    if not (managers and isinstance(managers[0], HookScript) and managers[0].owns_folder(hooks)):
        return managers
    is_folder_taken = hooks.is_run_by_lefthook or hooks.is_run_by_pre_commit
    return managers[1:] if is_folder_taken else managers[:1]
