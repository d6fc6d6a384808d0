"""Registers the environments, for `gymnasium.make("envs.chunking:SkimChunking-v0")`.

Other distributions use the name `envs`, so this is the only module that is installed under it.
"""

import gymnasium

for _name in ("Stride", "Skim"):
    gymnasium.register(
        f"{_name}Chunking-v0",
        entry_point=f"chunker_envs.environments:{_name}ChunkingEnv",
        vector_entry_point=f"chunker_envs.vector:{_name.lower()}_vector",
    )
