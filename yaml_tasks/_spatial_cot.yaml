# Room to reason. The host replaces a key whole, so every setting is given.
generation_kwargs:
  max_new_tokens: 4096
  temperature: 0
  do_sample: false
  num_beams: 1
  until: []
