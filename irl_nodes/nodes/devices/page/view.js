// Draws convex shapes and the handle on a canvas, and turns drags into moves. Metres, z up.

const add = (a, b) => a.map((value, i) => value + b[i]);
const minus = (a, b) => a.map((value, i) => value - b[i]);
const times = (a, factor) => a.map((value) => value * factor);
const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);
const cross = ([a, b, c], [x, y, z]) => [b * z - c * y, c * x - a * z, a * y - b * x];
const turned = (point, [x, y, z, w]) =>
  add(point, times(cross([x, y, z], add(cross([x, y, z], point), times(point, w))), 2));

const AXES = [[1, 0, 0], [0, 1, 0], [0, 0, 1]];
const AXIS_COLOURS = ["#ff5a52", "#4cd964", "#4da3ff"];
const LIGHT = [0.4, 0.3, 0.87];
const ARROW = 70, RING = 46, BALL = 10, REACH = 10; // pixels

// The projection is parallel, so a drag means the same distance everywhere.
export class View {
  constructor(canvas, scene, { azimuth, elevation, span, centre, orbits }, onDrag) {
    Object.assign(this, { canvas, scene, azimuth, elevation, span, centre, orbits, onDrag });
    canvas.onpointerdown = (event) => this.grab(event);
    // On the window, so that a drag may leave the canvas.
    addEventListener("pointermove", (event) => this.move(event));
    for (const end of ["pointerup", "pointercancel", "blur"]) addEventListener(end, () => this.release());
    canvas.onwheel = (event) => {
      event.preventDefault();
      if (!this.held) this.span = Math.min(4, Math.max(0.15, this.span * 1.001 ** event.deltaY));
    };
  }

  get scale() {
    return Math.min(this.canvas.clientWidth, this.canvas.clientHeight) / this.span;
  }

  onScreen(vector) {
    return [dot(vector, this.right) * this.scale, -dot(vector, this.up) * this.scale];
  }

  project(point) {
    return add(this.middle, [dot(point, this.across), dot(point, this.down)]);
  }

  draw(poses, tool, shift) {
    const { canvas, scene, azimuth, elevation } = this;
    const level = [Math.cos(azimuth), Math.sin(azimuth), 0];
    this.toward = add(times(level, Math.cos(elevation)), [0, 0, Math.sin(elevation)]);
    this.right = [-level[1], level[0], 0];
    this.up = cross(this.toward, this.right);
    [this.across, this.down] = [times(this.right, this.scale), times(this.up, -this.scale)];
    this.middle = minus([canvas.clientWidth / 2, canvas.clientHeight / 2], this.onScreen(this.centre));
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const pen = (this.pen = canvas.getContext("2d"));
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.lineJoin = pen.lineCap = "round";

    const [table, ...bodies] = scene.shapes.map((shape, k) => ({ ...shape, pose: poses[k] }));
    const objects = bodies.filter(({ kind, pose }) => kind === "object" && pose[2] > -50);
    this.solid(table);
    for (const point of [tool, ...objects.map(({ pose }) => pose.slice(0, 3))]) this.plumb(point);
    const depth = ({ pose }) => dot(pose.slice(0, 3), this.toward);
    for (const body of bodies.sort((a, b) => depth(a) - depth(b))) {
      // From above, the arm would hide what it is reaching for, and a tray's outline what is in it.
      pen.globalAlpha = body.kind === "link" && !this.orbits ? 0.12 : body.hollow ? 0.3 : 1;
      this.solid(body);
    }
    pen.globalAlpha = 1;
    pen.font = "13px system-ui";
    for (const { name, pose } of objects) {
      const at = add(this.project(pose.slice(0, 3)), [0.04 * this.scale, 4]);
      Object.assign(pen, { fillStyle: "white", strokeStyle: "#1d2430", lineWidth: 3 });
      pen.strokeText(name, ...at);
      pen.fillText(name, ...at);
    }
    this.handle(tool, shift);
  }

  solid({ points, faces, normals, colour, pose }) {
    const [position, turn] = [pose.slice(0, 3), pose.slice(3)];
    const back = [-turn[0], -turn[1], -turn[2], turn[3]];
    const [toward, light] = [turned(this.toward, back), turned(LIGHT, back)];
    const corners = points.map((point) => this.project(add(position, turned(point, turn))));
    faces.forEach((face, k) => {
      if (dot(normals[k], toward) <= 0) return;
      const shade = 255 * (0.68 + 0.32 * dot(normals[k], light));
      this.pen.fillStyle = `rgb(${times(colour, shade).join()})`;
      // The outline closes the seams between faces.
      this.line([...face, face[0]].map((corner) => corners[corner]), this.pen.fillStyle, 1);
      this.pen.fill();
    });
  }

  // A line down to the table, which shows where something is.
  plumb([x, y, z]) {
    const foot = this.project([x, y, this.scene.table]);
    this.pen.setLineDash([3, 4]);
    this.line([this.project([x, y, z]), foot], "#1d2430", 1);
    this.pen.setLineDash([]);
    this.line([foot, foot], "#1d2430", 6);
  }

  handle(tool, shift) {
    const centre = this.project(shift ? add(shift.from, shift.by) : tool);
    const size = this.orbits ? 1 : 0.55;
    const offset = (vector, pixels) => add(centre, this.onScreen(times(vector, (size * pixels) / this.scale)));
    this.parts = [];
    AXES.forEach((axis, k) => {
      const facing = Math.abs(dot(axis, this.toward));
      if (this.scene.free[k + 3] && facing > 0.15) {
        const [a, b] = [AXES[(k + 1) % 3], AXES[(k + 2) % 3]];
        const angles = Array.from({ length: 49 }, (_, step) => (step * Math.PI) / 24);
        const dots = angles.map((t) => offset(add(times(a, Math.cos(t)), times(b, Math.sin(t))), RING));
        this.line(dots, AXIS_COLOURS[k], 2.5);
        this.parts.push({ dots, ring: axis, plane: [a, b] });
      }
      if (this.scene.free[k] && facing < 0.95) {
        const dots = Array.from({ length: 8 }, (_, step) => offset(axis, ARROW * (0.3 + step / 10)));
        this.line(dots, AXIS_COLOURS[k], 4);
        this.line([dots[7], dots[7]], AXIS_COLOURS[k], 13 * size);
        this.parts.unshift({ dots, arrow: axis });
      }
    });
    this.line([this.project(tool), centre], "#ffd60a", 2);
    this.line([centre, centre], "#ffd60acc", 2 * BALL * size);
    this.parts.unshift({ dots: [centre], plane: AXES.slice(0, 2) });
    this.centreOfHandle = centre;
    this.canvas.dataset.handle = centre.map(Math.round).join();
  }

  line(dots, colour, width) {
    Object.assign(this.pen, { strokeStyle: colour, lineWidth: width });
    this.pen.beginPath();
    for (const [x, y] of dots) this.pen.lineTo(x, y);
    this.pen.lineTo(dots.at(-1)[0] + 0.01, dots.at(-1)[1]);
    this.pen.stroke();
  }

  partAt(at) {
    return this.parts?.find(({ dots }) => dots.some((one) => Math.hypot(...minus(one, at)) < REACH));
  }

  // A way on the screen, as amounts of the two directions of a plane.
  within(plane, [x, y]) {
    const [[a, c], [b, d]] = plane.map((direction) => this.onScreen(direction));
    return times([d * x - b * y, a * y - c * x], 1 / (a * d - b * c));
  }

  pointer({ clientX, clientY }) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  grab(event) {
    if (event.button || !this.parts) return;
    const at = this.pointer(event);
    this.held = { part: this.partAt(at), start: at, last: at, pivot: this.centreOfHandle, angle: 0 };
    event.preventDefault();
  }

  move(event) {
    const at = this.pointer(event);
    this.canvas.style.cursor = this.held?.part || this.partAt(at) ? "grab" : "default";
    if (this.held && !event.buttons) this.release();
    if (!this.held) return;
    const { part, start, last, pivot } = this.held;
    const way = minus(at, start);
    this.held.last = at;
    if (part?.ring) {
      const [[a, b], [c, d]] = [last, at].map((one) => this.within(part.plane, minus(one, pivot)));
      this.held.angle += Math.atan2(a * d - b * c, a * c + b * d);
      this.onDrag([0, 0, 0], times(part.ring, this.held.angle));
    } else if (part?.arrow) {
      const along = this.onScreen(part.arrow);
      this.onDrag(times(part.arrow, dot(way, along) / dot(along, along)), [0, 0, 0]);
    } else if (part) {
      this.onDrag([...this.within(part.plane, way), 0], [0, 0, 0]);
    } else if (this.orbits) {
      this.azimuth -= (at[0] - last[0]) / 200;
      this.elevation = Math.min(1.5, Math.max(0.2, this.elevation + (at[1] - last[1]) / 200));
    }
  }

  release() {
    this.held = null;
    this.onDrag(null);
  }
}
